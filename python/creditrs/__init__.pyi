from . import datasets as datasets
from ._core import __version__ as __version__
from .data.ratings import parse_ratings as parse_ratings
from .data.table import read_table as read_table
from .errors import InputError as InputError
from .models.history import HistoryRanker as HistoryRanker
from .runtime import report_progress as report_progress
from .studies.result import StudyResult as StudyResult
