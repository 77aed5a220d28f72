"""Keeping a command's start short. These steps suit a whole process, and so not the library."""

import atexit
import gc
import importlib
import sys
import threading
from types import ModuleType
from typing import Any

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class _Deferred(ModuleType):
    """Answers an ``import`` in a module's place, and loads the module when a name is first used."""

    _loading = threading.Lock()

    def __getattr__(self, name: str) -> Any:
        with self._loading:
            if sys.modules.get(self.__name__) is self:
                del sys.modules[self.__name__]
        return getattr(importlib.import_module(self.__name__), name)


def start_quickly() -> None:
    """Put off or skip the work that most commands would do for nothing."""
    # Imports make most of a short run's objects, and all of them live to its end. Searching them
    # for cycles, on the way and again at exit, took a sixth of the time to score one row.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # scikit-learn imports this for one function that no model calls. It took a third of that time.
    sys.modules.setdefault("scipy.stats", _Deferred("scipy.stats"))
