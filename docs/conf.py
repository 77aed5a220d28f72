"""Settings of the manual's site, which `make docs` builds with Sphinx."""

from importlib.metadata import version as installed_version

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
napoleon_use_ivar = True
autodoc_typehints = "none"
autodoc_member_order = "bysource"
