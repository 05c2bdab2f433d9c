"""Prints how a session went."""

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Table

from cyborg.storage.folder import SessionFolder
from cyborg.storage.summary import Score, Summary


def _cells(score: Score) -> list[str]:
    shares = (score.accuracy, score.sensitivity, score.specificity)
    return [score.name, *("-" if share is None else f"{share:.1%}" for share in shares)]


def _table(first: str, *further: str) -> Table:
    table = Table(first, box=SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for name in ("accuracy", "sensitivity", "specificity", *further):
        table.add_column(name, justify="right")
    return table


def print_summary(console: Console, folder: SessionFolder, summary: Summary) -> None:
    console.print(f"\n{summary.trials} trials of {folder.info.data} data, without practice")
    if not summary.trials:
        return
    members = _table("member", "no vote", "decoded", "pay")
    for score in summary.people:
        pay = "-" if folder.info.imported else folder.protocol.pay.earned(score.accuracy or 0)
        members.add_row(*_cells(score), str(score.missing), str(summary.decoded[score.name]), pay)
    for score in summary.machines:
        members.add_row(*_cells(score), str(score.missing))
    rules = _table("rule", "")
    for score in summary.rules:
        remark = f"{score.trials} trials" if score.trials < summary.trials else ""
        rules.add_row(*_cells(score), "announced" if score.name == summary.announced else remark)
    for table in (members, rules):
        console.print(table, "")
    troubles = "; ".join(f"{what}: {count}" for what, count in summary.troubles.items())
    console.print(f"Troubles: {troubles or 'none'}.", soft_wrap=True)
