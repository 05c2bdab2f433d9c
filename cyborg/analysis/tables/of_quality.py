"""How sessions went apart from their answers: data quality, timing, notes and engines."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from cyborg.analysis.measures.outcomes import per
from cyborg.analysis.table.answers import Answers
from cyborg.analysis.table.exclusions import SCREEN
from cyborg.analysis.table.sessions import Session
from cyborg.record.messages.room import START, Alarm, Check
from cyborg.record.state.scores import scoreboard
from cyborg.record.state.session import in_words
from cyborg.storage.eeg import recorded_montages
from cyborg.storage.engine_versions import EngineName

_STATUSES = ("dropped", "decoded", "untrained", "no_eeg", "dead_eeg", "eeg_dropped")
_MOST_MISSING = SCREEN.most_missing_share or 0
_MOST_LOST = 0.1  # of a person's trials, epochs or channels
_FEWEST_TO_JUDGE = 20  # votes
_QUANTILES = {"least_ms": 0, "median_ms": 0.5, "p95_ms": 0.95, "most_ms": 1}


def quality(sessions: Sequence[Session]) -> pd.DataFrame:
    """Return counts for each person and session, of the closed trials beyond practice."""
    return pd.DataFrame(
        [_counts(session, seat) for session in sessions for seat in session.folder.members]
    )


def _counts(session: Session, seat: str) -> dict[str, object]:
    folder, rows = session.folder, session.rows[session.rows["seat"] == seat]
    montage = recorded_montages(folder).get(seat)
    said = [c for trial in session.closed if (c := trial.state.confidences.get(seat))]
    dead = Counter(name for each in said for name in each.dead).most_common()
    usable = (each for each in said if each.status != "dead_eeg")
    ratings = [r for trial in session.closed if (r := trial.state.first.ratings.get(seat))]
    return {
        "session": session.name,
        "participant": folder.members[seat].participant,
        "trials": len(rows),
        **{status: int((rows["status"] == status).sum()) for status in _STATUSES},
        "no_vote": int((rows["vote"].isna() & (rows["status"] != "dropped")).sum()),
        "no_second_vote": int(rows["status_2"].isin(["no_response", "late"]).sum()),
        "overdue": int((rows["late"] != "").sum()),
        "late_flips": int(rows["late_flip"].sum()),
        "ratings": len(ratings),
        "ratings_untouched": sum(each.percent is None or each.moved is False for each in ratings),
        "eeg_gaps": sum(gap.seat == seat for gap in session.record.gaps),
        "bad_channels": " ".join(session.record.bad.get(seat, ())),
        "dead_channels": " ".join(f"{name} ({epochs})" for name, epochs in dead),
        "channels": len(montage.scalp) if montage else 0,
        "channels_lost": len({name for each in usable for name in (*each.bad, *each.dead)}),
    }


def verdicts(sessions: Sequence[Session], answers: Answers, counts: pd.DataFrame) -> pd.DataFrame:
    """Return what to check in each person's data, with their pay and the accuracy behind it."""
    rows, listed = [], iter(counts.to_dict("records"))
    for session in sessions:
        folder, people = session.folder, answers.people[answers.people["session"] == session.name]
        planned = sum(number > 0 for number in folder.schedule.items)
        for score in scoreboard(session.closed, folder.members).people.values():
            own = next(listed)
            votes = people[people["member"].str.casefold() == own["participant"].casefold()]
            pay = None if folder.info.imported else folder.protocol.pay.earned(score.accuracy or 0)
            faults = "; ".join(_faults(own, votes.dropna(subset="vote"), planned))
            good = (
                "Good"
                if own["channels"] or not counts["channels"].any()
                else "Good, but without EEG"
            )
            figures = own["trials"], score.accuracy, pay, f"Check: {faults}" if faults else good
            rows.append((session.name, own["participant"], faults, *figures))
    columns = ["session", "participant", "faults", "trials", "accuracy", "pay", "verdict"]
    return pd.DataFrame(rows, columns=columns).astype({"accuracy": float})


def _faults(counts: Mapping[str, Any], votes: pd.DataFrame, planned: int) -> Iterator[str]:
    due = counts["trials"] - counts["dropped"]
    given = due - counts["no_vote"]
    if counts["trials"] < (1 - _MOST_MISSING) * planned:
        yield f"only {counts['trials']} of {planned} trials"
    if counts["dropped"]:
        yield f"sat out {counts['dropped']} of {counts['trials']} trials"
    if counts["no_vote"] > _MOST_MISSING * due:
        yield f"no answer on {counts['no_vote']} of {due} trials"
    if len(votes) >= _FEWEST_TO_JUDGE:
        if votes["vote"].nunique() == 1:
            yield "always the same answer"
        elif per(votes, "first_d_prime", ["member"]).iloc[0] <= 0:
            yield "no better than chance"
    if (untouched := counts["ratings_untouched"]) > counts["ratings"] / 2:
        yield f"left the rating scale alone on {untouched} of {counts['ratings']} trials"
    if counts["late_flips"] > _MOST_LOST * due:
        yield f"the scene's timing is in doubt on {counts['late_flips']} of {due} trials"
    lost = given - counts["decoded"] - counts["untrained"]
    if counts["channels"] and lost > _MOST_LOST * given:
        yield f"no usable EEG for {lost} of {given} answers"
    if counts["channels_lost"] > _MOST_LOST * counts["channels"]:
        yield f"{counts['channels_lost']} of {counts['channels']} channels bad or dead"


def timing(sessions: Sequence[Session]) -> pd.DataFrame:
    """Return the spread of each measured time: for each member, and with no member over all."""
    times = pd.concat(part for session in sessions for part in _times(session)).dropna()
    parts = []
    for keys in (["measure"], ["measure", "session", "member"]):
        grouped = times.groupby(keys, sort=False)["ms"]
        spread = {name: grouped.quantile(share) for name, share in _QUANTILES.items()}
        parts.append(pd.DataFrame({"n": grouped.size()} | spread).reset_index())
    return pd.concat(parts).reindex(columns=["session", "member", "measure", "n", *_QUANTILES])


def _times(session: Session) -> Iterator[pd.DataFrame]:
    rows = session.rows[session.rows["kind"] != "recorded"]
    condition = (" (" + rows["condition"] + ")").where(rows["condition"] != "", "")
    latencies = {"person": "Epoch's end to confidence", "machine": "Scene to machine's vote"}
    measures = {"scene_ms": "Scene on screen" + condition, "rt_ms": "Scene to click"}
    measures["latency_ms"] = rows["kind"].map(latencies)
    for column in ["rt_ms"] if session.folder.info.imported else measures:
        yield rows[["member"]].assign(
            session=session.name, measure=measures[column], ms=rows[column]
        )


def notes(sessions: Sequence[Session]) -> pd.DataFrame:
    """Return the notes, alarms, warnings and the operator's commands."""
    rows = [row for session in sessions for row in _diary(session)]
    return pd.DataFrame(rows, columns=["session", "minute", "kind", "who", "text"])


def _diary(session: Session) -> Iterator[tuple[object, ...]]:
    """A check is repeated for as long as it holds, and is listed once, unless it has passed."""
    checks, members, envelopes = set(), session.folder.members, session.record.envelopes
    for envelope in envelopes:
        body = envelope.body
        if (text := in_words(body)) is None or body == START:
            continue
        seat = getattr(body, "seat", None) or ""
        if isinstance(body, Check):
            if body.level not in ("warning", "failed") or (seat, body.name, body.level) in checks:
                continue
            checks.add((seat, body.name, body.level))
        if isinstance(body, Alarm) and body.over:
            text = f"Over: {text}"
        who = members[seat].participant if seat in members else seat
        minute = (envelope.sent - envelopes[0].sent) / 60
        yield session.name, minute, body.kind.replace("_", " "), who, text


def engines(sessions: Sequence[Session]) -> pd.DataFrame:
    """Return the version of each engine that made a session's live figures."""
    rows = []
    for session in sessions:
        history = session.folder.engines
        used = {str(EngineName("rule", r)) for t in session.closed for r in t.decision.outcomes}
        kinds = ("machine", "decoder") if session.folder.eeg_seats else "machine"
        names = (name for name in history.current if name in used or name.startswith(kinds))
        rows += [(session.name, name, each) for name in names for each in history.versions(name)]
    return pd.DataFrame(rows, columns=["session", "engine", "version"])
