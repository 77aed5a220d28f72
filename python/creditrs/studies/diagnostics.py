"""Tables for looking into a finished study. They are the ones behind the report's charts."""

from creditrs.report.diagnostics import *  # noqa: F403
