"""Whether each answer in a table of events was right, and which of two it was."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cyborg.exchange.events.columns import Columns, TableOptions, matching
from cyborg.util.tables.codes import RIGHT, answers_among, code, meanings
from cyborg.util.tables.sheet import Sheet
from cyborg.util.tables.stand_ins import MISSING


@dataclass(frozen=True)
class Found:
    """A value for each answered trial, and where the values come from."""

    values: list[bool | None]
    source: str


class AnswerReader:
    """Reads the trials that have a response: what the others hold is a stand-in.

    `rows` has each trial's scene and response, which may be one row.
    """

    def __init__(
        self, sheet: Sheet, columns: Columns, options: TableOptions, rows: Sequence[tuple[int, int]]
    ) -> None:
        self._sheet, self._options, self._rows = sheet, options, rows
        self._score, self._vote, self._truth = map(columns.of, ("correct", "vote", "truth"))
        self._needs_votes = "vote" in columns.named or self._vote == "vote"

    def correct(self) -> Found:
        if answers_among(codes := self._codes(self._score)):
            return Found(self._scored(codes), str(self._score))
        if same := _agreeing(self._codes(self._vote), self._codes(self._truth)):
            return Found(same, f"{self._vote} and {self._truth}")
        if self._score:
            return Found([None] * len(self._rows), self._score)
        raise self._sheet.refusal(
            f"the column correct is missing; {self._sheet.found}; name it with --column "
            "correct=NAME. If only markers say so, use `cyborg import`"
        )

    def votes(self, correct: Sequence[bool | None]) -> Found | None:
        """The decoder treats the two votes alike, so which is which does not matter."""
        if self._options.present:
            return Found(
                self._told(self._vote, self._options.present, "--present"), str(self._vote)
            )
        answers = answers_among(codes := self._codes(self._vote))
        if not (votes := _two_ways(codes)) and len(answers) > 2 and self._needs_votes:
            raise self._sheet.refusal(
                f"{self._vote} has {len(answers)} codes, such as {', '.join(answers[:5])}; give "
                "those of one button with --present, or do without by --column vote=none"
            )
        # A column called `response` may only say right and wrong once more.
        if answers and votes and (self._needs_votes or {True, False} <= {*_same(votes, correct)}):
            return Found(votes, str(self._vote))
        if len(set(truths := _two_ways(self._codes(self._truth))) - {None}) == 2:
            return Found(_same(truths, correct), f"{self._truth} and correctness")
        return None

    def _scored(self, codes: list[str]) -> list[bool | None]:
        if self._options.right:
            return self._told(self._score, self._options.right, "--right")
        if not (known := meanings(set(codes), RIGHT)).keys() >= set(codes):
            coded = " and ".join(map(repr, answers_among(codes)[:6]))
            raise self._sheet.refusal(
                f"{self._score} is coded {coded}: which means a right answer? Give that code with "
                f"--right. If these are the keys that were due, add --column truth={self._score} "
                "instead"
            )
        return [known[each] for each in codes]

    def _told(self, name: str | None, values: Sequence[str], option: str) -> list[bool | None]:
        """Return whether each answer is one of those that an option names."""
        cells, answers = self._cells(name), answers_among(self._codes(name))
        if absent := [value for value in values if not matching(cells, [value])]:
            held = f"{name}, which has {', '.join(answers[:5])}" if name else "any column"
            raise self._sheet.refusal(f"{option} {absent[0]} is not in {held}")
        named = matching(cells, values)
        return [cell in named if cell in named or code(cell) in answers else None for cell in cells]

    def _cells(self, name: str | None) -> list[str]:
        """Take each value from the response's row, or else from the scene's."""
        cells = self._sheet.column(name)
        return [
            cells[scene if cells[response].lower() in MISSING else response]
            for scene, response in self._rows
        ]

    def _codes(self, name: str | None) -> list[str]:
        return list(map(code, self._cells(name)))


def _same(first: Sequence[object], second: Sequence[object]) -> list[bool | None]:
    return [
        None if None in pair else pair[0] == pair[1] for pair in zip(first, second, strict=True)
    ]


def _two_ways(codes: list[str]) -> list[bool | None]:
    """Return each code as yes or no, or nothing at all if the codes are not two answers."""
    answers, known = answers_among(codes), meanings(set(codes))
    if len(answers) <= 2 and not known.keys() >= set(answers):
        known = meanings(set(codes), yes=answers[-1:])
    return [known[each] for each in codes] if known.keys() >= set(codes) else []


def _agreeing(votes: list[str], truths: list[str]) -> list[bool | None]:
    """Return whether each vote is its truth, or nothing at all if their codes do not compare."""
    said, due = set(answers_among(votes)), set(answers_among(truths))
    if not (said and due):
        return []
    if said <= due or due <= said:
        known: Mapping[str, object] = {each: each for each in said | due}
    else:
        known = {**meanings(set(votes)), **meanings(set(truths))}
    if not known.keys() >= said | due:
        return []
    return _same([*map(known.get, votes)], [*map(known.get, truths)])
