"""The charts of a change study, beside those that all studies have."""

from creditrs.studies.presentation.move_charts import migration

__all__ = ["migration"]
