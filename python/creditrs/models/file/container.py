"""The model file: a short header, then one compressed block of JSON and raw arrays."""

import hashlib
import json
import struct
import zlib
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from creditrs import _core
from creditrs.atomic import replacing
from creditrs.errors import InputError
from creditrs.estimators.memory import TooLargeError
from creditrs.models.base import CreditModel
from creditrs.models.file.values import NewerContentError, ValueReader, ValueWriter

MAGIC = b"CREDITRS"
VERSION = 3
# The magic, the version, the unpacked bytes of JSON and of arrays, and the block's SHA-256.
HEADER = struct.Struct("<8sIIQ32s")
MAX_JSON_BYTES = 1 << 24
MAX_ARRAY_BYTES = 1 << 31
_PIECE = 1 << 20


def save(model: CreditModel, path: str | PathLike[str]) -> None:
    """Write a fitted model to `path`, which is replaced only when the new file is complete."""
    writer = ValueWriter()
    document = {"written_by": _core.__version__, "model": writer.encode(model)}
    write_parts(path, document, writer.arrays)


def load(path: str | PathLike[str]) -> Any:
    """Open a saved model. The file holds only numbers and text: nothing in it is run.

    Parameters
    ----------
    path : str or path
        A file that a model's ``save`` or a study wrote.

    Returns
    -------
    model
        Of the class that was saved, with exactly its predictions.

    Raises
    ------
    InputError
        A ValueError, if the file is damaged, too large, from a newer release or no model at all.
    """
    try:
        document, arrays = read_parts(path)
        reader = ValueReader(arrays)
        model = reader.decode(document["model"])
        if len(reader.unread) or not isinstance(model, CreditModel):
            raise ValueError("its content is not one credit model")
        _try_out(model)
    except (OSError, _Refusal):
        raise
    except NewerContentError as error:
        raise InputError(
            f"{path} is damaged or from a newer release: creditrs {_core.__version__} does not "
            f"know its {error!s:.60}. Upgrade creditrs."
        ) from None
    except MemoryError as error:
        raise TooLargeError(
            f"{path} needs more memory than is free, or is damaged. Free some, and load it again."
        ) from error
    # A checksum cannot vouch for a file that another program wrote; its parts may fail in any way.
    except Exception as error:
        raise InputError(
            f"{path} is damaged, so it cannot be loaded as a model ({error!s:.200}). "
            "Copy it again, or fit and save the model anew."
        ) from error
    return model


class _Refusal(InputError):
    """An error that already names the file, the cause and the remedy."""


def write_parts(path: str | PathLike[str], document: Any, arrays: list[bytes]) -> None:
    """Write the container around a JSON document and the bytes of its arrays."""
    text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
    sizes = len(text), sum(map(len, arrays))
    _check_sizes(path, *sizes)
    packer = zlib.compressobj(level=3)
    pieces = (
        memoryview(part)[start : start + _PIECE]
        for part in (text, *arrays)
        for start in range(0, len(part), _PIECE)
    )
    block = b"".join([*map(packer.compress, pieces), packer.flush()])
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(HEADER.pack(MAGIC, VERSION, *sizes, hashlib.sha256(block).digest()))
        file.write(block)


def read_parts(path: str | PathLike[str]) -> tuple[Any, memoryview]:
    """Check the container, and return its JSON document and the bytes of its arrays."""
    with Path(path).open("rb") as file:
        header = file.read(HEADER.size)
        if not header.startswith(MAGIC):
            raise _Refusal(
                f"{path} is not a creditrs model file, or its start is damaged. Pass the "
                "model.creditrs of a study, or a file that a model's save method wrote."
            )
        _, version, json_bytes, array_bytes, digest = HEADER.unpack(header)
        if version > VERSION:
            raise _Refusal(
                f"{path} has format version {version}, from a newer release, and creditrs "
                f"{_core.__version__} reads up to {VERSION}. Upgrade creditrs."
            )
        _check_sizes(path, json_bytes, array_bytes)
        if version < 1 or hashlib.file_digest(file, "sha256").digest() != digest:
            raise ValueError("its checksum does not match")
        file.seek(HEADER.size)
        content = memoryview(_unpack(file, json_bytes + array_bytes))
    return json.loads(bytes(content[:json_bytes])), content[json_bytes:]


def _check_sizes(path: str | PathLike[str], json_bytes: int, array_bytes: int) -> None:
    if json_bytes > MAX_JSON_BYTES or array_bytes > MAX_ARRAY_BYTES:
        raise _Refusal(
            f"{path} is damaged or too large: it comes to {json_bytes:,} bytes of text and "
            f"{array_bytes:,} of arrays, and the limits are {MAX_JSON_BYTES:,} and "
            f"{MAX_ARRAY_BYTES:,}. Fit a model with fewer trees or rows."
        )


def _unpack(file: BinaryIO, size: int) -> bytearray:
    """Unpack no more than the stated `size`, in pieces, between which Ctrl-C is heard."""
    unpacker, content = zlib.decompressobj(), bytearray()
    while len(content) <= size and not unpacker.eof and (piece := file.read(_PIECE)):
        content += unpacker.decompress(piece, size + 1 - len(content))
    if len(content) != size or not unpacker.eof:
        raise ValueError("its content is not of the stated size")
    return content


def _try_out(model: Any) -> None:
    """Predict one blank row, which fails unless the parts of the model fit together."""
    roles = {model.firm: ["firm"], model.date: pd.to_datetime(["2000-01-01"])}
    frame = pd.DataFrame({name: [np.nan] for name in model.inputs_} | roles)
    if model.predict_proba(frame).shape != (1, len(model.classes_)):
        raise ValueError("its classes do not match its predictions")
    model.profile_.outside(frame)
