"""The sheets of an Excel workbook as rows of text, as its cells would be typed."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any

from cyborg.util.errors import InputError, refusal

SUFFIXES = (".xlsx", ".xlsm")
OTHER_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")
_MOST_UNPACKED_MB = 100


def sheets_of(path: Path, most_lines: int, most_cells: int) -> dict[str, list[list[str]]]:
    """Return each visible sheet's rows, by its name. A formula gives the value last saved."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as packed:
            if sum(part.file_size for part in packed.infolist()) > _MOST_UNPACKED_MB * 1e6:
                message = f"unpacked, this has over {_MOST_UNPACKED_MB} MB; save the table as CSV"
                raise refusal(message, path)
        # It warns of styles and extensions that it skips, which hold no values.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            return {s.title: list(_rows(s, path, most_lines, most_cells)) for s in shown}
    except (InputError, OSError):
        raise
    except Exception as error:  # a damaged workbook raises many types
        message = "this is no workbook that can be read; save it anew as .xlsx, without a password"
        raise refusal(message, path) from error


def _rows(sheet: Any, path: Path, most_lines: int, most_cells: int) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size
    cells = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        if line > most_lines or (cells := cells + len(values)) > most_cells:
            raise refusal(f"the sheet {sheet.title} is too large; delete what is unused", path)
        yield list(map(_text, values))


def _text(value: object) -> str:
    if isinstance(value, float):
        # A cell's 1.075 is surely no thousand, which a fourth decimal shows.
        return re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", f"{value:.15g}")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)
