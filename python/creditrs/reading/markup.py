"""Web pages and Excel's XML of 2003 to sheets of rows. Many sites name these files ``.xls``."""

from html.parser import HTMLParser

from creditrs.errors import InputError
from creditrs.reading import limits
from creditrs.reading.grid import Row
from creditrs.reading.headers import kept_apart

_ROWS, _CELLS = ("tr", "row"), ("td", "th", "cell")
_HIDDEN = ("script", "style", "comment", "documentproperties", "worksheetoptions")
_MOST_DIGITS = 3


def markup_sheets(text: memoryview) -> dict[str, list[Row]]:
    """Read each worksheet, or all the tables of a page as one sheet, with the titles between."""
    limits.check(len(text), limits.MAX_DOCUMENT_BYTES, "bytes of markup")
    parser = _Tables()
    parser.feed(str(text, "utf-8"))
    parser.close()
    sheets = [(name, rows) for name, rows in parser.sheets if any(len(row) > 1 for row in rows)]
    if not sheets:
        raise InputError("It is a web page with no table. Download the workbook again.")
    names = kept_apart(name for name, _ in sheets)
    return dict(zip(names, (rows for _, rows in sheets), strict=True))


class _Tables(HTMLParser):
    """Collects the text of each cell. No script is run, and nothing is fetched."""

    def __init__(self) -> None:
        super().__init__()
        self.sheets: list[tuple[str, list[Row]]] = [("Sheet1", [])]
        self._pieces: list[str] = []
        self._row: Row | None = None
        self._span = 0  # The columns that the open cell takes, if one is open.
        self._is_hidden = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = tag.removeprefix("ss:")
        stated = {name.removeprefix("ss:"): value or "" for name, value in attrs}
        self._is_hidden |= tag in _HIDDEN
        if tag == "worksheet":
            self.sheets.append((stated.get("name", ""), []))
        elif tag in _ROWS:
            self._end_row()
            self._row = []
        elif tag in _CELLS and self._row is not None:
            self._end_cell()
            self._row += [""] * (_count(stated.get("index")) - 1 - len(self._row))
            self._span = _count(stated.get("colspan")) or _count(stated.get("mergeacross")) + 1
        elif tag in ("br", "p", "div"):
            self._pieces.append(" ")

    def handle_endtag(self, tag: str) -> None:
        tag = tag.removeprefix("ss:")
        self._is_hidden &= tag not in _HIDDEN
        if tag in _CELLS:
            self._end_cell()
        elif tag in (*_ROWS, "table"):
            self._end_row()

    def handle_data(self, data: str) -> None:
        if not self._is_hidden:
            self._pieces.append(data)

    def _taken_text(self) -> str:
        text, self._pieces = " ".join("".join(self._pieces).split()), []
        return text.removesuffix("T00:00:00.000")

    def _end_cell(self) -> None:
        text = self._taken_text()
        if self._span and self._row is not None:
            self._row += [text, *[""] * (self._span - 1)]
        self._span = 0

    def _end_row(self) -> None:
        """Keep the open row, or else the text since the last as a title."""
        if self._row is not None:
            self._end_cell()
        if any(row := self._row or [self._taken_text()]):
            self.sheets[-1][1].append(row)
        self._row = None


def _count(text: str | None) -> int:
    """Read a number of columns. What is none, or beyond belief, counts as 0."""
    return int(text) if text and text.isdecimal() and len(text) <= _MOST_DIGITS else 0
