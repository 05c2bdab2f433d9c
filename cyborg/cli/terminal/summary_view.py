"""Prints how a session went."""

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Table

from cyborg.record.state.scores import Score
from cyborg.storage.folder import SessionFolder
from cyborg.storage.summary import Summary


def _cells(name: str, score: Score) -> list[str]:
    shares = (score.accuracy, score.sensitivity, score.specificity)
    return [name, *("-" if share is None else f"{share:.1%}" for share in shares)]


def _table(first: str, *further: str) -> Table:
    table = Table(first, box=SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for name in ("accuracy", "sensitivity", "specificity", *further):
        table.add_column(name, justify="right")
    return table


def _trials(count: int) -> str:
    return "1 trial" if count == 1 else f"{count} trials"


def print_summary(console: Console, folder: SessionFolder, summary: Summary) -> None:
    console.print(f"\n{_trials(summary.trials)} of {folder.info.data} data, without practice")
    if not summary.trials:
        return
    members = _table("member", "no vote", "decoded", "pay")
    for seat, member in folder.members.items():
        score = summary.scores.people[seat]
        further = str(score.missing), str(summary.decoded[seat]), summary.pay.get(seat, "-")
        members.add_row(*_cells(member.participant, score), *further)
    for name, score in summary.scores.machines.items():
        members.add_row(*_cells(name, score), str(score.missing))
    rules = _table("rule", "")
    for name, score in summary.scores.rules.items():
        remark = _trials(len(score.votes)) if len(score.votes) < summary.trials else ""
        rules.add_row(*_cells(name, score), "announced" if name == summary.announced else remark)
    for table in (members, rules):
        console.print(table, "")
    if asked := summary.second_answers:
        each = (
            f"{m.participant} {summary.switches[s]} of {asked[s]}"
            for s, m in folder.members.items()
        )
        console.print(f"The last answer counts. Second answers that switched: {'; '.join(each)}.")
    if words := folder.protocol.answers:
        console.print(f"Sensitivity is the accuracy where the truth is {words[0]}.")
    troubles = "; ".join(f"{what}: {count}" for what, count in summary.troubles.items())
    console.print(f"Troubles: {troubles or 'none'}.", soft_wrap=True)
