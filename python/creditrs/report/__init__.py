"""A study's findings, charts and HTML report."""

from creditrs.report import charts
from creditrs.report.findings import summarize
from creditrs.report.page import render

__all__ = ["charts", "render", "summarize"]
