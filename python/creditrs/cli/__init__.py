"""The `creditrs` command. Numerics are imported inside each command, so that help is instant."""

import warnings
from typing import Any

import click

from creditrs._core import __version__
from creditrs.cli.console import BadInput
from creditrs.cli.studies import demo, distress, rate, watch
from creditrs.cli.tables import panel, predict
from creditrs.errors import InputError

_INTERRUPTED = 130


class _Commands(click.Group):
    """Ends every failure with one message and a status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            if ctx.params["traceback"]:
                raise
            raise _explained(error) from error


def _explained(error: Exception) -> click.ClickException:
    if isinstance(error, InputError):
        return BadInput(str(error))
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return BadInput(f"{where}{error.strerror}. Check the path, its permissions and free space.")
    if isinstance(error, MemoryError):
        return click.ClickException("Out of memory. Use fewer rows, or fewer --jobs.")
    return click.ClickException(
        f"creditrs failed unexpectedly ({type(error).__name__}: {error}). "
        "To see where, run it again as `creditrs --traceback ...`."
    )


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


@click.group(
    "creditrs",
    cls=_Commands,
    commands=[demo, rate, watch, distress, predict, panel],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="creditrs %(version)s")
@click.option("--traceback", is_flag=True, help="Show Python's traceback if a command fails.")
def main(traceback: bool) -> None:
    """From financial ratios to a validated credit-rating or distress model.

    Start with `creditrs demo`, which needs no file.
    """
