"""The `creditrs` command. Numerics are imported inside each command, so that help is instant."""

import atexit
import gc
import os
import warnings
from functools import partial
from typing import Any

import click

from creditrs._core import __version__
from creditrs.cli.commands.demo import demo
from creditrs.cli.commands.distress import distress
from creditrs.cli.commands.export import export
from creditrs.cli.commands.inspect import inspect
from creditrs.cli.commands.migration import migration
from creditrs.cli.commands.panel import panel
from creditrs.cli.commands.predict import predict
from creditrs.cli.commands.rate import rate
from creditrs.cli.commands.ratios import ratios
from creditrs.cli.commands.template import template
from creditrs.cli.commands.validate import validate
from creditrs.cli.commands.watch import watch
from creditrs.cli.console import BadInput
from creditrs.cli.flags import with_flags
from creditrs.errors import InputError

# In the order that the help lists them.
COMMANDS = [
    demo,
    inspect,
    rate,
    watch,
    distress,
    predict,
    export,
    validate,
    migration,
    ratios,
    template,
    panel,
]
_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 2_000_000


class _Commands(click.Group):
    """Ends every failure with one message and a status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            _refuse_repeats(command, rest, ctx)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = partial(self._show_warning, ctx)
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            if ctx.params["traceback"]:
                raise
            raise _explained(error, self._running(ctx)) from error

    def _show_warning(self, ctx: click.Context, message: Warning | str, *_: Any, **__: Any) -> None:
        # The command is named, because click knows of none in a worker thread.
        click.echo(f"Warning: {with_flags(str(message), self._running(ctx))}", err=True)

    def _running(self, ctx: click.Context) -> click.Command:
        return self.commands.get(ctx.invoked_subcommand or "", self)


def _refuse_repeats(command: click.Command, args: list[str], parent: click.Context) -> None:
    """Refuse a second value for an option that takes one. click would keep the last in silence."""
    ctx = click.Context(command, parent, command.name)
    given = command.make_parser(ctx).parse_args(list(args))[2]
    for option in given:
        is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
        if given.count(option) > 1 and not (option.multiple or is_switch):
            flags = " or ".join(option.opts + option.secondary_opts)
            raise click.UsageError(f"Give {flags} only once.", ctx)


def _explained(error: Exception, command: click.Command) -> click.ClickException:
    if isinstance(error, InputError):
        return BadInput(with_flags(str(error), command))
    if isinstance(error, OSError) and error.errno:
        where = f"{error.filename}: " if error.filename else ""
        cause = os.strerror(error.errno)
        return BadInput(f"{where}{cause}. Check the path, its permissions and free space.")
    if isinstance(error, MemoryError):
        return click.ClickException("Out of memory. Use fewer rows, or fewer --jobs.")
    return click.ClickException(
        f"creditrs failed unexpectedly ({type(error).__name__}: {error}). "
        "To see where, run it again as `creditrs --traceback ...`."
    )


@click.group(
    "creditrs",
    cls=_Commands,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="creditrs %(version)s")
@click.option("--traceback", is_flag=True, help="Show Python's traceback if a command fails.")
def main(traceback: bool) -> None:
    """From statements, ratios and share prices to a validated rating or default probability.

    Start with `creditrs demo`, which needs no file.
    """
    # Imports make most of a short run's objects, and all of them live to its end. Searching them
    # for cycles, on the way and again at exit, took a sixth of the time to score one row.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # We hold BLAS to one thread. The others that it would start spin on a core for a while.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
