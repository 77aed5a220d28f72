"""Running a study, or one for each group: all the fits as one batch of tasks, then the judging."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from creditrs import _core
from creditrs.data.dataset import Dataset
from creditrs.studies.engine.design import Design, describe
from creditrs.studies.engine.groups import divide, stack_groups
from creditrs.studies.engine.parallel import StudyProgress, Task, cluster, run_tasks
from creditrs.studies.engine.results import assemble
from creditrs.studies.result import StudyResult


def run_study(
    design_of: Callable[[dict[str, Any], Dataset], Design],
    data: Dataset,
    settings: dict[str, Any],
    n_jobs: int | None,
    scheduler: str | None,
    progress: StudyProgress | None,
) -> StudyResult:
    """Run ``design_of(settings, data)``, or the design of each group that ``by`` gives the rows.

    `settings` holds the study's arguments, and its `seed`.
    """
    by = None if settings["by"] is None else data.table[settings["by"]]

    def guarded(task: Task) -> Task:
        """A group that fails costs no other. Without groups there is nothing to spare."""
        return task if by is None else Task(partial(_attempt, task.work), task.cost)

    def run(description: str, tasks: dict[str, list[Task]]) -> dict[str, list[Any]]:
        every = [guarded(task) for own in tasks.values() for task in own]
        done = iter(run_tasks(every, n_jobs, description, progress) if every else ())
        return spared({group: [next(done) for _ in own] for group, own in tasks.items()})

    def spared(results: dict[str, list[Any]]) -> dict[str, list[Any]]:
        for group, own in results.items():
            if failures := [each for each in own if isinstance(each, _Failure)]:
                lost[group] = failures[0]
        return {group: own for group, own in results.items() if group not in lost}

    lost: dict[str, str] = {}
    parts = {"": data} if by is None else divide(data, by)
    planned = {g: [guarded(Task(partial(design_of, settings, d))).work()] for g, d in parts.items()}
    designs = {group: design for group, (design,) in spared(planned).items()}
    extras = {group: design.extras() for group, design in designs.items()}
    with cluster(scheduler):
        fitted = run("Fitting", {g: _fits(design, extras[g]) for g, design in designs.items()})
        judging = {}
        for group, (model, *rest) in fitted.items():
            found, trials = rest[: len(extras[group])], rest[len(extras[group]) :]
            judging[group] = [Task(partial(assemble, designs[group], trials, model, found))]
        results = {group: result for group, (result,) in run("Scoring", judging).items()}
    for group, result in results.items():
        result.settings.update(recorded(result.settings), **{} if by is None else {"group": group})
    return results[""] if by is None else stack_groups(results, lost, data, by, recorded(settings))


def recorded(settings: dict[str, Any]) -> dict[str, Any]:
    """Add the version to a study's settings, and make them plain numbers, text, lists and dicts."""
    return json.loads(json.dumps({"version": _core.__version__} | settings, default=_plain))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


class _Failure(str):
    """What went wrong, in the place of a task's result."""


def _attempt(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except Exception as error:
        return _Failure(describe(error))


def _fits(design: Design, extras: dict[str, Task]) -> list[Task]:
    """List the saved model's fit, the extras and the trials."""
    batch = design.contenders[design.settings["model"]].batch
    final = Task(design.final_model, design.cost(batch, design.all_rows) / 2)
    optional = [Task(partial(_optional, name, t.work), t.cost) for name, t in extras.items()]
    return [final, *optional, *design.trials()]


def _optional(name: str, work: Callable[[], Any]) -> Any:
    found = _attempt(work)
    return ({}, [f"The study has no {name}. {found}"]) if isinstance(found, _Failure) else found
