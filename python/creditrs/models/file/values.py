"""A fitted model to and from JSON values and raw arrays; docs/model-file.md has the forms."""

import math
from collections.abc import Mapping
from copy import deepcopy
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from creditrs import _core
from creditrs.data.spec.record import Spec
from creditrs.errors import InputError
from creditrs.models.file.types import ALIASES, NEVER_SAVED, OPTIONAL, TYPES

DTYPES = frozenset({"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"})
_NAMES = {stored.home: name for name, stored in TYPES.items()}


class NewerContentError(ValueError):
    """The file names a type or a field that this release does not know."""


class ValueWriter:
    """Turns values into JSON, and collects the bytes of their arrays in the order met."""

    def __init__(self) -> None:
        self.arrays: list[bytes] = []

    def encode(self, value: Any) -> Any:
        """Return `value` as JSON: a scalar, a list, or an object whose one key is its kind."""
        match value:
            case np.number() | np.bool_():
                return self.encode(value.item())
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case np.ndarray() if value.dtype.str[1:] in DTYPES:
                # The memory order is kept, since it can decide how a sum is rounded.
                array = np.array(value, value.dtype.newbyteorder("<"))
                order: Any = "C" if array.flags.c_contiguous else "F"
                self.arrays.append(array.tobytes(order))
                return {"array": [array.dtype.str[1:], list(array.shape), order]}
            case np.ndarray() if value.ndim == 1:
                return {"objects": self.encode(value.tolist())}
            case tuple():
                return {"tuple": self.encode(list(value))}
            case list() | range() | pd.Index():
                return [self.encode(item) for item in value]
            case Mapping():
                return {"dict": [self.encode([key, item]) for key, item in value.items()]}
            case np.random.RandomState() | np.random.Generator():
                return None
            case Spec():
                return {"spec": self.encode(value.as_saved())}
            case _core.Trees():
                return {"trees": self.encode(value.to_arrays())}
        return self._record(value)

    def _record(self, value: Any) -> Any:
        kind = type(value)
        name = _NAMES.get(f"{kind.__module__}:{kind.__qualname__}")
        if name is None:
            raise InputError(
                f"A model file cannot hold a {kind.__name__}. Save one of creditrs's own models, "
                "with text or numbers as column names and plain lists or dicts as parameters."
            )
        held = {**TYPES[name].defaults, **vars(value)}
        fields = TYPES[name].fields
        unlisted = held.keys() - fields - NEVER_SAVED
        # Private fields and cached properties are worked out again.
        unlisted -= {name for name in unlisted if name.startswith("_") or _is_cached(kind, name)}
        if forgotten := sorted(unlisted):
            raise InputError(
                f"A model file has no place for {', '.join(forgotten)} of {kind.__name__} (see "
                "models/file/types.py). Remove what was added to the model, and save again."
            )
        saved = [field for field in sorted(fields) if field in held or field not in OPTIONAL]
        return {name: {field: self.encode(held[field]) for field in saved}}


def _is_cached(kind: type, name: str) -> bool:
    return isinstance(getattr(kind, name, None), cached_property)


class ValueReader:
    """The inverse of `ValueWriter`. It builds only the listed types, from their listed fields."""

    def __init__(self, arrays: memoryview) -> None:
        self.unread = arrays

    def decode(self, value: Any) -> Any:
        """Return what a JSON value stands for."""
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        match kind:
            case "float":
                return float(content)
            case "array":
                return self._array(*content)
            case "objects":
                return np.fromiter(self.decode(content), object)
            case "tuple":
                return tuple(self.decode(content))
            case "dict":
                return dict(self.decode(content))
            case "spec":
                try:
                    return Spec.from_saved(self.decode(content))
                except KeyError:
                    raise NewerContentError(kind) from None
            case "trees":
                return _core.Trees.from_arrays(self.decode(content))
        return self._record(kind, content)

    def _array(self, code: str, shape: list[int], order: Any) -> np.ndarray:
        if code not in DTYPES or not all(type(side) is int and side >= 0 for side in shape):
            raise ValueError("an array has an impossible type or shape")
        flat = np.frombuffer(self.unread, f"<{code}", math.prod(shape))
        self.unread = self.unread[flat.nbytes :]
        return flat.astype(code).reshape(shape, order=order)

    def _record(self, name: str, content: dict[str, Any]) -> Any:
        stored = TYPES.get(name) or ALIASES.get(name)
        if stored is None or content.keys() - stored.readable:
            raise NewerContentError(name)
        fields = deepcopy(dict(stored.defaults))
        for saved_as, value in content.items():
            # A dropped field is decoded too, since its arrays lie among the others.
            decoded = self.decode(value)
            if field := stored.renamed.get(saved_as, saved_as):
                fields[field] = decoded
        for field, former in stored.merged.items():
            if field not in fields:
                fields[field] = resolve_name(former.home)(**{p: fields[p] for p in former.fields})
                for piece in former.fields - stored.fields:
                    del fields[piece]
        if missing := stored.fields - fields.keys() - OPTIONAL:
            raise ValueError(f"{name} lacks {', '.join(sorted(missing))}")
        arguments = {field: fields.pop(field) for field in stored.arguments.split()}
        record = resolve_name(stored.home)(**arguments)
        for field, value in fields.items():
            setattr(record, field, value)
        return record
