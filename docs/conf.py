"""Settings of the manual's site, which `make docs` builds with Sphinx."""

from importlib.metadata import version as installed_version
from pathlib import Path
from runpy import run_path

from sphinx.application import Sphinx

project = "creditrs"
release = installed_version("creditrs")
html_title = f"creditrs {release}"
html_theme = "furo"
html_show_copyright = False

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
# The pages are plain Markdown, and link to headings as they would on a code host.
myst_heading_anchors = 3

# Docstrings put the name of an argument in single backticks.
default_role = "code"
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]
# Keeps the underscore that ends the name of a fitted attribute.
strip_signature_backslash = True
autodoc_typehints = "none"
autodoc_member_order = "bysource"
# Scoring and the report ask models through these. They are not meant for users, and may change.
_INNER_MEMBERS = (
    "agency_input, as_saved, card, check_fitted, choose, contest, effects, fit_silently, "
    "for_another_layout, from_saved, get_metadata_routing, gives_notches, input_ratios, limits, "
    "needed, notch_chances, notch_labels, on_trial, outcomes, probabilities, read_rows, "
    "require_answers, require_single, split_classes, stated, summarise, used_inputs, "
    "uses_history, within, wording"
)
autodoc_default_options = {"exclude-members": _INNER_MEMBERS}


def _is_from_scikit_learn(
    app: Sphinx, kind: str, name: str, member: object, *_: object
) -> bool | None:
    """Skip the methods that scikit-learn documents, whose links lead into its own manual."""
    defined = member.fget if isinstance(member, property) else member
    return True if str(getattr(defined, "__module__", "")).startswith("sklearn") else None


_with_tables = run_path(str(Path(__file__).with_name("generated.py")))["with_tables"]


def _fill_tables(app: Sphinx, page: str, source: list[str]) -> None:
    source[0] = _with_tables(source[0])


def setup(app: Sphinx) -> None:
    """Register the hooks above."""
    app.connect("source-read", _fill_tables)
    app.connect("autodoc-skip-member", _is_from_scikit_learn)
