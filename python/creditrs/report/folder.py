"""A study's output folder: which files it gets, and how they replace an earlier run's."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

import pandas as pd

from creditrs.atomic import scratch_folder, write_text
from creditrs.errors import SETTING_MARK, InputError, Spelling, as_written
from creditrs.report.page import REPORT, group_folders, render
from creditrs.report.spreadsheets import write_csv
from creditrs.report.study import Study

MODEL, MANIFEST, SPEC = "model.creditrs", "study.json", "spec.toml"
# The tables that each kind of study writes as CSV, if it has them.
_OF_MODELS = ("metrics", "predictions", "comparisons", "excluded", "listed")
TABLES = {
    "rating": (*_OF_MODELS, "matches", "selection", "scorecard"),
    "change": (*_OF_MODELS, "matches", "watchlist", "unwatched", "migration"),
    "distress": (*_OF_MODELS, "time_to_event", "scorecard"),
    "validation": (
        *("tests", "metrics", "grades", "years", "sectors", "comparisons", "drift", "excluded"),
    ),
    "migration": (
        *("migration", "duration", "intervals", "default_rates", "master_scale"),
        *("cohorts", "excluded"),
    ),
}
TABLE_FILES = {f"{table}.csv" for tables in TABLES.values() for table in tables}
_NAMES = {REPORT, MODEL, MANIFEST, SPEC} | TABLE_FILES


def check_folder(folder: Path, kind: str) -> None:
    """Refuse, before any work is done, a folder that could not take this kind of study."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(
            f"{existing} is not a folder that you can write to. Choose another `folder`."
        )
    names = [MANIFEST, REPORT, MODEL, SPEC, *(f"{table}.csv" for table in TABLES[kind])]
    _refuse_foreign(folder, names, _earlier_files(folder))


def write_study(result: Study, folder: Path, spell: Spelling = as_written) -> Path:
    """Write every file aside, then swap them all in. Return the report's path."""
    check_folder(folder, result.kind)
    folder.mkdir(parents=True, exist_ok=True)
    with scratch_folder(folder) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        names = _write_files(result, new, spell)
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


def _write_files(result: Study, folder: Path, spell: Spelling) -> list[str]:
    folder.mkdir()
    names = [MANIFEST, REPORT]
    write_text(folder / REPORT, render(result, spell=spell))
    for name in TABLES[result.kind]:
        table = _respelt(result.excluded, spell) if name == "excluded" else result.table(name)
        if table is not None:
            names.append(f"{name}.csv")
            write_csv(table, folder / names[-1])
    if result.spec is not None:
        names.append(SPEC)
        result.spec.write(folder / SPEC)
    if result.model is not None:
        names.append(MODEL)
        result.model.save(folder / MODEL)
    for group, inner in group_folders(result.groups).items():
        written = _write_files(result.groups[group], folder / inner, spell)
        names += [f"{inner}/{name}" for name in written]
    manifest = {"creditrs": result.kind, "settings": result.settings, "files": names}
    write_text(folder / MANIFEST, json.dumps(manifest, indent=1, default=str))
    return names


def _respelt(excluded: pd.DataFrame, spell: Spelling) -> pd.DataFrame:
    reasons = {reason: SETTING_MARK.sub(spell, reason) for reason in excluded["reason"].unique()}
    return excluded.assign(reason=excluded["reason"].map(reasons))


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
