"""The one opinion that opens a validation, and what decides it."""

from collections.abc import Sequence

from creditrs.report import wording as w
from creditrs.studies.validation.verdicts import LEVEL, Reply, Role

TOPIC = "Overall opinion"


def opinion(replies: Sequence[Reply]) -> Reply:
    """Say whether a model is fit for use.

    Each question wrongs a sound model one time in twenty, and several would do so more often. So
    the model is found unfit only by faults that stand when their number is allowed for, by
    Simes' rule: one strong fault will do, or several weaker ones.
    """
    deciding = [each for each in replies if each.role != Role.QUALIFIES]
    failed = [each for each in deciding if each.ruling == "failed"]
    doubts = enumerate(sorted(each.doubt for each in failed), 1)
    if any(doubt * len(deciding) < LEVEL * count for count, doubt in doubts):
        return Reply(TOPIC, "Not fit for use as it stands.", _reasons(failed), "failed")
    if failed:
        facts = f"Among the {len(deciding)} questions that decide, that much could be chance."
        return Reply(TOPIC, "In doubt.", f"{_reasons(failed)} {facts}", "cannot tell")
    if still_open := [r for r in deciding if r.role == Role.NEEDED and r.ruling != "passed"]:
        facts = f"Nothing that decides has failed, but this stays open. {_reasons(still_open)}"
        return Reply(TOPIC, "These rows cannot show it to be fit.", facts, "cannot tell")

    tests = {check.test for each in deciding for check in each.checks}
    use = (
        "for use" if tests & {"binomial", "bias"} else "to rank firms, which is all that is tested"
    )
    passed = [f'"{each.topic}"' for each in deciding if each.ruling == "passed"]
    facts = f"It passes on {w.listed(passed)}"
    if reservations := [each for each in replies if each.ruling == "failed"]:
        return Reply(
            TOPIC, f"Fit {use}, with reservations.", f"{_reasons(reservations)} {facts}", "passed"
        )
    return Reply(TOPIC, f"Fit {use}.", facts, "passed")


def _reasons(replies: Sequence[Reply]) -> str:
    """Give each reply's answer once: as a statement if it is one, and else after its question."""
    sentences: list[str] = []
    for each in replies:
        _, is_statement, statement = each.lead.partition(": ")
        sentence = w.sentence_case(statement) if is_statement else f"{each.topic} {each.lead}"
        if not any(said.startswith(sentence.removesuffix(".")) for said in sentences):
            sentences.append(sentence)
    return " ".join(sentences)
