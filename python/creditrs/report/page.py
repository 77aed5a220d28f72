"""The HTML report: a study's tables and charts, handed to the templates of its sections."""

import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from creditrs.errors import SETTING_MARK, Spelling, as_written
from creditrs.report import charts, diagnostics, wording
from creditrs.report.findings import left_out, summarize
from creditrs.report.scores import Scores
from creditrs.report.study import EXCLUDED, FINDINGS, SETTINGS, Section, Study

REPORT = "report.html"

# A study with `by` compares its groups, and leaves the rest to each group's own report.
_ACROSS_GROUPS = (FINDINGS, Section("groups", "Groups"), EXCLUDED, SETTINGS)


def render(result: Study, embedded: bool = False, spell: Spelling = as_written) -> str:
    """Return a study's report as HTML that loads nothing and runs no script.

    Parameters
    ----------
    result : StudyResult
    embedded : bool
        Return a fragment for a notebook or another page, in place of a whole document.
    spell : callable, optional
        Rewrites each setting that the text names. The command line passes its flags.
    """
    kind = result.record
    sections = _ACROSS_GROUPS if result.groups else kind.sections
    links = {name: f"{folder}/{REPORT}" for name, folder in group_folders(result.groups).items()}
    template = environment(kind.package).get_template(
        "report.html" if embedded else "document.html"
    )
    own = f"{kind.package}.charts"
    return template.render(
        result=result,
        kind=kind,
        contest=kind.contest,
        settings=result.settings,
        data=result.data,
        scores=Scores(result) if kind.contest and not result.groups else None,
        sections=[each for each in sections if each.when is None or each.when(result)],
        own=import_module(own) if find_spec(own) else None,
        embedded=embedded,
        spell=spell,
        links=links,
        left_out=left_out(result),
    )


@cache
def environment(*packages: str) -> Environment:
    """Load templates from the ``templates`` folders of `packages`, and then from the report's."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "creditrs.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Most templates are rendered once, which does not repay folding their constants.
        optimized=False,
    )
    templates.filters["prose"] = _prose
    templates.globals.update(
        charts=charts,
        diagnostics=diagnostics,
        w=wording,
        Scores=Scores,
        summarize=summarize,
    )
    return templates


@pass_context
def _prose(context: Context, text: str) -> Markup:
    """Escape a message, and set the settings that it names as code, in the page's spelling."""
    spell, pieces, end = context.get("spell", as_written), [], 0
    for mark in SETTING_MARK.finditer(text):
        spelt = spell(mark)
        code = spelt[1:-1] if spelt == mark[0] else spelt
        pieces += [text[end : mark.start()], Markup("<code>{}</code>").format(code)]
        end = mark.end()
    return Markup().join([*pieces, text[end:]])


def group_folders(groups: Iterable[str]) -> dict[str, str]:
    """Give each group a folder name that is legal, and distinct, on every file system."""
    folders: dict[str, str] = {}
    taken = {"con", "prn", "aux", "nul"} | {f"{p}{n}" for p in ("com", "lpt") for n in range(10)}
    for group in groups:
        name = stem = re.sub(r"[^\w-]+", "_", group)[:60].strip("_") or "group"
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem}_{number}"
        taken.add(name.casefold())
        folders[group] = name
    return folders
