"""`creditrs inspect`."""

from pathlib import Path
from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.console import blaming, progress_bar, say
from creditrs.cli.options import option
from creditrs.cli.outputs import input_files, writable


@click.command()
@options.files
@option("--out FILE", "Save the spec, such as spec.toml.  [default: print it]", type=options.OUTPUT)
@options.together(options.rating, options.target, options.statuses, options.firm, options.date)
@option("--horizon MONTHS", "The outcome lies this far ahead.")
@options.together(options.choosing, options.monotonic, options.categories)
@options.together(options.joining(), options.figures)
def inspect(files: tuple[Path, ...], out: Path | None, **given: Any) -> None:
    """Show what each column is taken for, and why.

    It prints a spec: commented TOML, with every open question. Save it with --out, correct it, and
    pass it to any other command with --spec.
    """
    from creditrs.data.spec.inspection import infer_spec
    from creditrs.data.spec.sections import INPUT

    # A spec may be read and written back in place.
    inputs = [*files, *input_files(given | {"spec": None})]
    if out is not None:
        writable([out], inputs)
    with progress_bar("Reading"), blaming(*inputs):
        spec = infer_spec(*files, **options.given(given))
    if out is None:
        click.echo(str(spec).encode(errors="replace"), nl=False)
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    spec.write(out)
    facts, uses = spec.facts(), list(spec.columns.use.values())
    for role in ("firm", "date", "rating", "target"):
        if role in facts:
            say(f"{role.capitalize()}: {facts[role]}")
        elif role in spec.roles.evidence:
            say(f"{role.capitalize()}: none. {spec.roles.evidence[role]}")
    if uses:
        say(f"Inputs: {uses.count(INPUT)}. Columns left out: {len(uses) - uses.count(INPUT)}.")
    for question in spec.questions.values():
        say("Open question", bold=True, fg="yellow")
        say(question, "  ")
    say(f"Spec: {out}. Check it, and pass it with `spec`.")
