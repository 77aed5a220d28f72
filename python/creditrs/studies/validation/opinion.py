"""The one opinion that opens a validation, and what decides it."""

from collections.abc import Sequence

from creditrs.report import wording as w
from creditrs.studies.validation.verdicts import LEVEL, Reply, Role

TOPIC = "Overall opinion"


def opinion(replies: Sequence[Reply]) -> Reply:
    """Say whether a model is fit for use.

    Each question wrongs a sound model one time in twenty, and several would do so more often. So
    the model is found unfit only by a fault that stands when their number is allowed for.
    """
    deciding = [each for each in replies if each.role != Role.QUALIFIES]
    failed = [each for each in deciding if each.ruling == "failed"]
    if faults := [each for each in failed if each.doubt * len(deciding) < LEVEL]:
        return Reply(TOPIC, "Not fit for use as it stands.", _reasons(faults), "failed")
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
    sentences = (
        w.sentence_case(each.lead.removeprefix("No: "))
        if each.lead.startswith("No: ")
        else f"{each.topic} {each.lead}"
        for each in replies
    )
    return " ".join(dict.fromkeys(sentences))
