"""`creditrs ratios`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.console import blaming, progress_bar, say, say_rows
from creditrs.cli.options import option
from creditrs.cli.outputs import table_paths

_LISTED = 12


@click.command()
@options.together(options.files, options.table_out("ratios"))
@options.firm
@option("--date COL", "The end of each period.  [default: found by its header]")
@options.together(options.prices, options.statements, options.jobs, options.parsing)
def ratios(files: tuple[Path, ...], out: Path | None, n_jobs: int | None, **given: Any) -> None:
    """Turn financial statements into ratios.

    FILE is an export from Compustat or CSMAR, a table with plain names, a spread with years in
    columns, or SEC company facts as a file, a folder or the bulk zip. Several files are stacked
    or joined. It prints which column became which item, and checks the balance sheet.
    """
    import pandas as pd

    from creditrs.credit.items import MAIN_ITEMS
    from creditrs.data.excluded import skipped_rows
    from creditrs.data.statements import checks
    from creditrs.data.statements.derive import derive_all
    from creditrs.report.spreadsheets import write_table
    from creditrs.runtime import report_progress, thread_count, thread_limit

    default = Path(f"{files[0].resolve().stem}-ratios.csv")
    paths = table_paths(out or default, ["items", "excluded", "lines"], list(files))
    with progress_bar("Reading") as show, thread_limit(thread_count(n_jobs)):
        with blaming(*files), report_progress(partial(show, "Reading")):
            derived, table, item_sources = derive_all(files, **options.given(given))
        show("Writing")
        excluded = skipped_rows(table)
        items = pd.DataFrame({"item": list(item_sources), "source": list(item_sources.values())})
        fates = checks.fates(derived.rows, derived.section)
        companions = {"items": items, "excluded": excluded}
        if fates:
            companions["lines"] = pd.DataFrame({"line": list(fates), "use": list(fates.values())})
        write_table(table.frame, paths[0], companions, sheet="ratios")

    say("Items:")
    for item, source in item_sources.items():
        say(f"{item:<20} {source}", "  ")
    if lacking := [item for item in MAIN_ITEMS if item not in item_sources]:
        say(f"Not found: {', '.join(lacking)}. If the file has one, name its column with `items`.")
    if not {"total_assets", "revenue"} <= item_sources.keys():
        say("You can also copy the figures into the spread that `creditrs template` writes.")
    if unused := [repr(line) for line, fate in fates.items() if fate == checks.UNUSED]:
        more = f", and {len(unused) - _LISTED} more" if len(unused) > _LISTED else ""
        say(f"Unused lines: {', '.join(unused[:_LISTED])}{more}.")
    say_rows("Statements", table, excluded)
    say(f"{derived.ratios.shape[1]} ratios: {paths[0]}")
