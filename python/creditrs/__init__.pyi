from ._core import __version__ as __version__
from .errors import InputError as InputError
from .models.history import HistoryRanker as HistoryRanker
from .runtime import report_progress as report_progress
