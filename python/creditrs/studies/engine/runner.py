"""Running a study, or one for each group: all the fits as one batch of tasks, then the judging."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from creditrs import _core
from creditrs.data.dataset import Dataset
from creditrs.studies.engine.design import Contender, Design
from creditrs.studies.engine.groups import divide, stack_groups
from creditrs.studies.engine.parallel import Failure, StudyProgress, Task, cluster, run_tasks
from creditrs.studies.engine.results import assemble
from creditrs.studies.result import StudyResult


def run_study(
    design_of: Callable[[dict[str, Any], Dataset], Design],
    data: Dataset,
    settings: dict[str, Any],
    rivals: dict[str, Contender],
    n_jobs: int | None,
    scheduler: str | None,
    progress: StudyProgress | None,
) -> StudyResult:
    """Run ``design_of(settings, data)``, or the design of each group that ``by`` gives the rows.

    `settings` holds the study's arguments, and its `seed`. The `rivals` join every design.
    """
    by = None if settings["by"] is None else data.table[settings["by"]]
    settings = settings | {"rivals": {name: each.title for name, each in rivals.items()}}
    lost: dict[str, str] = {}

    def run(stage: str, tasks: dict[str, list[Task]]) -> dict[str, list[Any]]:
        """Run all groups' tasks as one batch. A group that fails is lost, and costs no other."""
        every = [task if by is None else task.guarded() for own in tasks.values() for task in own]
        done = iter(run_tasks(every, n_jobs, stage, progress) if every else ())
        results = {group: [next(done) for _ in own] for group, own in tasks.items()}
        lost.update((g, r) for g, own in results.items() for r in own if isinstance(r, Failure))
        return {group: own for group, own in results.items() if group not in lost}

    parts = {"": data} if by is None else divide(data, by)
    planning = {group: [Task(partial(design_of, settings, part))] for group, part in parts.items()}
    designs = {group: design for group, (design,) in run("Splitting", planning).items()}
    for design in designs.values():
        design.contenders = {**design.contenders, **rivals}
    with cluster(scheduler):
        fitted = run("Fitting", {group: design.tasks() for group, design in designs.items()})
        judging = {g: [Task(partial(assemble, designs[g], *own))] for g, own in fitted.items()}
        results = {group: result for group, (result,) in run("Scoring", judging).items()}
    for group, result in results.items():
        result.settings.update(recorded(result.settings), **{} if by is None else {"group": group})
    return results[""] if by is None else stack_groups(results, lost, data, by, recorded(settings))


def recorded(settings: dict[str, Any]) -> dict[str, Any]:
    """Add the version to a study's settings, and make them plain numbers, text, lists and dicts."""
    return json.loads(json.dumps({"version": _core.__version__} | settings, default=_plain))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
