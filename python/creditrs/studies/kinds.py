"""The table of the kinds of study. A new kind is a folder with a `Kind`, and an entry here."""

from creditrs.studies.change.kind import CHANGE
from creditrs.studies.distress.kind import DISTRESS
from creditrs.studies.migration.kind import MIGRATION
from creditrs.studies.rating.kind import RATING
from creditrs.studies.validation.kind import VALIDATION

KINDS = {kind.name: kind for kind in (RATING, CHANGE, DISTRESS, VALIDATION, MIGRATION)}
