"""Numbers as people and spreadsheets write them, where one mark can mean two things."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

# Such as 1234, 0.5 or 1,5e3: no mark groups the thousands.
_PLAIN = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?")
_GAPS = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"
# Such as 1,234.5 or 1 234,5. The first group is the thousands' mark, and the second the decimal.
_GROUPED = re.compile(rf"[+-]?[1-9]\d{{0,2}}([.,{_GAPS}])\d{{3}}(?:\1\d{{3}})*(?:(?!\1)([.,])\d+)?")
# Such as 1,075: its one mark may be either.
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_HUNDREDS = re.compile(r"[+-]?[1-9]\d\d")
_OTHER = {".": ",", ",": "."}


class TwoReadingsError(ValueError):
    """Such as 1,075, in a column that does not show what its mark stands for."""


@dataclass(frozen=True)
class Notation:
    """How one column writes numbers: what its values show of the marks `.` and `,`."""

    decimal: frozenset[str]
    thousands: frozenset[str]

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Notation":
        """Return what those cells show that can be read in only one way."""
        decimal, thousands, hundreds = set[str](), set[str](), False
        for cell in map(_signed, set(cells)):
            if _EITHER.fullmatch(cell):
                continue
            if grouped := _GROUPED.fullmatch(cell):
                thousands.add(grouped[1])
                decimal.update(grouped[2] or _OTHER.get(grouped[1], ""))
            elif _PLAIN.fullmatch(cell):
                decimal.update(mark for mark in _OTHER if mark in cell)
                hundreds |= bool(_HUNDREDS.fullmatch(cell))
        # With nothing against it, a point is a decimal point. Beside 850, 1.075 may be 1075.
        return cls(frozenset(decimal or ("" if hundreds else ".")), frozenset(thousands))

    def read(self, cell: str) -> float:
        """Raises ValueError for what is no number."""
        cell = _signed(cell)
        if either := _EITHER.fullmatch(cell):
            mark = either[1]
            if (mark in self.decimal) == (mark in self.thousands):
                raise TwoReadingsError(cell)
            return float(cell.replace(mark, "." if mark in self.decimal else ""))
        if grouped := _GROUPED.fullmatch(cell):
            cell = cell.replace(grouped[1], "")
        elif not _PLAIN.fullmatch(cell):
            raise ValueError(cell)
        return float(cell.replace(",", "."))


def _signed(cell: str) -> str:
    return cell.replace("\N{MINUS SIGN}", "-")
