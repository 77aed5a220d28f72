"""A study's output folder: which files it gets, and how they replace an earlier run's."""

import json
import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from creditrs.atomic import replacing
from creditrs.errors import InputError, Spelling, as_written
from creditrs.report.spreadsheets import write_csv

if TYPE_CHECKING:
    from creditrs.studies.engine.result import Kind, StudyResult

REPORT, MODEL, MANIFEST = "report.html", "model.creditrs", "study.json"
_SHARED = ("metrics", "predictions", "comparisons", "excluded")
TABLES = {
    "rating": (*_SHARED, "selection"),
    "change": (*_SHARED, "watchlist", "migration"),
    "distress": _SHARED,
}
_NAMES = {REPORT, MODEL, MANIFEST} | {f"{name}.csv" for kind in TABLES.values() for name in kind}


def check_folder(folder: Path, kind: "Kind") -> None:
    """Refuse, before any work is done, a folder that could not take this kind of study."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(
            f"{existing} is not a folder that you can write to. Choose another `folder`."
        )
    names = [MANIFEST, REPORT, MODEL, *(f"{table}.csv" for table in TABLES[kind])]
    _refuse_foreign(folder, names, _earlier_files(folder))


def group_folders(groups: Iterable[str]) -> dict[str, str]:
    """Give each group a folder name that is legal, and distinct, on every file system."""
    folders: dict[str, str] = {}
    taken = {
        "con",
        "prn",
        "aux",
        "nul",
        *(f"{port}{n}" for port in ("com", "lpt") for n in range(10)),
    }
    for group in groups:
        name = stem = re.sub(r"[^\w-]+", "_", group)[:60].strip("_") or "group"
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem}_{number}"
        taken.add(name.casefold())
        folders[group] = name
    return folders


def write_study(result: "StudyResult", folder: Path, spell: Spelling = as_written) -> Path:
    """Write every file aside, then swap them all in. Return the report's path."""
    check_folder(folder, result.kind)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".creditrs-", dir=folder) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        names = _write_files(result, new)
        earlier = _earlier_files(folder)
        _refuse_foreign(folder, names, earlier)
        # The manifest leaves last and arrives first, so no file of ours is ever unlisted.
        _move_all(
            [(folder / name, old / name) for name in reversed(earlier)]
            + [(new / name, folder / name) for name in names]
        )
    for emptied in {(folder / name).parent for name in earlier} - {folder}:
        with suppress(OSError):
            emptied.rmdir()
    return folder / REPORT


def _write_files(result: "StudyResult", folder: Path) -> list[str]:
    folder.mkdir()
    names = [MANIFEST, REPORT]
    result.to_html(folder / REPORT)
    for table in TABLES[result.kind]:
        names.append(f"{table}.csv")
        write_csv(getattr(result, table), folder / names[-1])
    if result.model is not None:
        names.append(MODEL)
        result.model.save(folder / MODEL)
    for group, inner in group_folders(result.groups).items():
        names += [f"{inner}/{name}" for name in _write_files(result.groups[group], folder / inner)]
    manifest = {"creditrs": result.kind, "settings": result.settings, "files": names}
    with replacing(folder / MANIFEST) as draft:
        draft.write_text(json.dumps(manifest, indent=1, default=str), encoding="utf-8")
    return names


def _earlier_files(folder: Path) -> list[str]:
    """List what an earlier run wrote here, trusting its manifest only with names that we use."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        listed = manifest["files"] if manifest["creditrs"] in TABLES else []
        found = [re.fullmatch(r"(?:[\w-]+/)?([\w.]+)", name) for name in listed]
    except (OSError, ValueError, KeyError, TypeError):
        return []
    names = dict.fromkeys(match[0] for match in found if match and match[1] in _NAMES)
    return [name for name in names if (folder / name).is_file()]


def _refuse_foreign(folder: Path, names: list[str], earlier: list[str]) -> None:
    for name in sorted(set(names) - set(earlier)):
        path = folder / name
        if path.parent.is_file():
            path = path.parent
        if os.path.lexists(path):
            raise InputError(
                f"{path} is in the way, and no creditrs study wrote it. "
                "Move it, or choose another `folder`."
            )


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or, if one fails or is interrupted, none."""
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(exist_ok=True, parents=True)
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise
