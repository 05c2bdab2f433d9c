"""How a session went: accuracy by member and by rule, pay, and what went wrong."""

from collections import Counter
from dataclasses import dataclass

from cyborg.record.state.scores import Scoreboard, scoreboard
from cyborg.record.state.session import SessionState
from cyborg.storage.folder import SessionFolder
from cyborg.storage.rows import trial_rows


@dataclass(frozen=True)
class Summary:
    """What the terminal and the console tell of a session so far."""

    trials: int
    scores: Scoreboard
    announced: str | None
    pay: dict[str, str]
    """By seat, as that person's own screen shows it at the end. Empty for an imported session."""
    decoded: Counter[str]
    second_answers: Counter[str]
    switches: Counter[str]
    """These three by seat."""
    troubles: dict[str, int]


def summarise(folder: SessionFolder, state: SessionState) -> Summary:
    """Practice is left out."""
    trials, protocol = state.closed(practice=False), folder.protocol
    decoded, again, switches = Counter[str](), Counter[str](), Counter[str]()
    troubles = Counter({"gaps in the EEG": len(state.gaps)})
    troubles["broken trials"] = sum(bool(trial.broken) for trial in state.trials.values())
    for row in trial_rows(folder, state, trials):
        decoded[row["seat"]] += row["status"] == "decoded"
        again[row["seat"]] += row.get("status_2") == "answered"
        switches[row["seat"]] += bool(row.get("switched"))
        troubles["missed second answers"] += row.get("status_2") in ("no_response", "late")
        troubles["scenes with a late flip"] += bool(row["late_flip"])
        troubles["clicks without EEG"] += (
            row["status"] == "no_eeg" and row["seat"] in folder.eeg_seats
        )
        troubles["clicks with dead EEG"] += row["status"] == "dead_eeg"
        for late in str(row["late"] or "").split():
            troubles[f"overdue {late}s of a {row['kind']}"] += 1
    scores = scoreboard(trials, folder.voters, (machine.name for machine in protocol.machines))
    paid = () if folder.info.imported else folder.members
    pay = {seat: protocol.pay.earned(scores.people[seat].accuracy or 0) for seat in paid}
    announced = Counter(trial.group_rule for trial in trials).most_common(1)
    rule = announced[0][0] if trials else None
    return Summary(len(trials), scores, rule, pay, decoded, +again, switches, dict(+troubles))
