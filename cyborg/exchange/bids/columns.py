"""What an exported table says about each trial, and what it keeps back."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import PureWindowsPath

from cyborg.analysis.continuous.person import plain_name
from cyborg.record.state.session import SessionState
from cyborg.storage.advice_rows import advice_rows, asks_twice, gives_advice
from cyborg.storage.folder import SessionFolder
from cyborg.storage.rows import Row, trial_rows
from cyborg.util.tables.csv_rows import as_text

Cell = str | int | float | None

DESCRIPTIONS = {
    "trial": "The trial's number in its session. Practice counts up to -1, the others from 1.",
    "visit": "Which of the participant's visits it was.",
    "block": "The block's name.",
    "condition": "The condition that the block carried.",
    "image": "The scene's name in its stimulus set.",
    "scene_id": "The same for the same scene and target, in any session.",
    "truth": "1 if the correct answer was {yes}, 0 if {no}.",
    "vote": "1 for {yes}, 0 for {no}; n/a unless the answer came in time.",
    "correct": "1 if the vote was right.",
    "response_time": "From the scene's marker to the first answer's.",
    "rating": "The confidence that the participant stated.",
    "rating_moved": "1 if they touched the scale.",
    "rating_rt_ms": "From the scale's onset until it was confirmed, or else last moved.",
    "too_early": "1 if they first tried to answer before the question had come.",
    "seen_in_practice": "1 if the practice had shown this scored scene.",
    "confidence": "The decoder's probability that the vote was right, learnt from earlier trials.",
    "eeg_evidence": "The EEG's share of that confidence, in log-odds.",
    "rt_evidence": "The response time's share of that confidence, in log-odds.",
    "weight": "What the vote weighed in the bci rules: the confidence, or the neutral weight.",
    "status": "decoded, untrained, no_eeg, dead_eeg, eeg_dropped, no_response, failed, dropped.",
    "bad_channels": "The channels that the decoder left out: marked bad, or found dead.",
    "late_flip": "1 if the scene stood too long or too short, or its onset or end is in doubt.",
    "group_decision": "The last decision of the rule that spoke for the group: 1 for {yes}.",
    "group_rule": "That rule.",
    "lost_time": "How much EEG is missing at a gap.",
    "data": "real, pilot, rehearsal or simulated.",
}
_SECOND_ANSWER = {
    "status_2": "Of the second answer: answered, not_asked, no_response or late.",
    "vote_2": "The second answer: 1 for {yes}, 0 for {no}.",
    "correct_2": "1 if the second answer was right.",
    "response_time_2": "From the second question to its answer.",
    "rating_2": "The confidence that the participant stated in it.",
    "switched": "1 if it differs from the first.",
}
_DECODED_FEEDBACK = {
    "confidence_shown": "What the participant was shown as their decoded confidence, real or sham.",
    "confidence_true": "What it really was, from the EEG without the response time.",
}
_OF_RATINGS = {"rating_evidence": "The EEG's log-odds of a high rating."}
_RATED_AGAIN = {"rating_2": "The confidence that the participant stated again, after advice."}
_ADVICE = {
    (stage, side): (
        f"advised_{word}{end}",
        f"How many of the other opinions shown before the {which} answer "
        + ("said {yes}." if side else "said {no}."),
    )
    for stage, end, which in ((1, "", "first"), (2, "_2", "second"))
    for side, word in ((True, "present"), (False, "absent"))
}
UNITS = {
    "response_time": "s",
    "response_time_2": "s",
    "rating_2": "%",
    "lost_time": "s",
    "rating": "%",
    "rating_rt_ms": "ms",
}
_RESERVED = (
    "onset", "duration", "sample", "value", "trial_type", "stim_file", "hed", "channel",
    "description", "ch_names",
)  # fmt: skip
_PRIVATE_NAME = re.compile(r"note|comment|remark|(^|_)(date|host|path)", re.IGNORECASE)
_PRIVATE_VALUE = re.compile(
    r"(^|\s)([a-z]:[\\/]|[\\/~]\S*[\\/])|\.\.[\\/]|://"
    r"|(19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](19|20)\d\d",
    re.IGNORECASE,
)


class TrialColumns:
    """The manifest's own columns come along, unless they look like notes, dates or paths."""

    def __init__(self, folder: SessionFolder, record: SessionState) -> None:
        self._folder, self._record = folder, record
        self._shown = record.showings(folder.schedule)
        self._rows = {
            (r["member"], r["trial"]): r for r in trial_rows(folder, record, record.closed())
        }
        self._advised = Counter(
            (row["member"], row["trial"], row["stage"], row["advice"])
            for row in advice_rows(folder, record)
            if row["source"] != "own"
        )
        variants = [variant for _, variant in folder.protocol.variants()]
        self._own = DESCRIPTIONS.copy()
        self._own |= _RATED_AGAIN if any(each.timeline().rates_again for each in variants) else {}
        self._own |= _SECOND_ANSWER if asks_twice(folder) else {}
        self._own |= (
            _DECODED_FEEDBACK if any("decoded" in v.shown_as_feedback for v in variants) else {}
        )
        self._own |= _OF_RATINGS if folder.protocol.decoder.learns == "rating" else {}
        self.descriptions = self._own | (dict(_ADVICE.values()) if gives_advice(folder) else {})
        self._machines = {
            machine.name: self._add(f"vote_{machine.name}", "A machine's vote: 1 for {yes}.")
            for machine in folder.protocol.machines
        }
        extras = [shown.item.extra for shown in self._shown.values()]
        names = list(dict.fromkeys(name for extra in extras for name in extra))
        self.withheld = [
            name
            for name in names
            if _PRIVATE_NAME.search(plain_name(name))
            or any(_PRIVATE_VALUE.search(extra.get(name, "")) for extra in extras)
        ]
        self._manifest = {
            name: self._add(name, "A column of the stimulus set's manifest.")
            for name in names
            if name not in self.withheld
        }

    def cells(self, participant: str, trial: int | None, lost_s: float | None = None) -> Row:
        values = {"lost_time": lost_s, "data": self._folder.info.data}
        values |= {} if trial is None else self._trial(participant, trial)
        return {name: cell(values.get(name)) for name in self.descriptions}

    def sidecar(self) -> dict[str, Mapping[str, object]]:
        yes, no = self._folder.protocol.answer_words.values()
        return {
            name: {"Description": text.format(yes=yes, no=no)}
            | ({"Units": UNITS[name]} if name in UNITS else {})
            for name, text in self.descriptions.items()
        }

    def _trial(self, participant: str, trial: int) -> Row:
        shown = self._shown[trial]
        item = shown.item
        own = self._rows.get((participant, trial), {})
        values = {name: own.get(name) for name in self._own if name in own} | {
            "trial": trial,
            "visit": self._folder.schedule.visit,
            "block": shown.block,
            "condition": shown.condition,
            "image": _without_place(item.image),
            "scene_id": item.scene_id,
            "response_time": own.get("rt_ms") and own["rt_ms"] / 1e3,
            "response_time_2": own.get("rt_ms_2") and own["rt_ms_2"] / 1e3,
        }
        for (stage, side), (name, _) in _ADVICE.items():
            told = {each: self._advised[participant, trial, stage, each] for each in (True, False)}
            values[name] = told[side] if any(told.values()) else None
        if closed := self._record.closed_trial(trial):
            values |= {"group_rule": closed.group_rule, "group_decision": closed.group_vote}
            values |= {
                own: closed.counted.machine_vote(name) for name, own in self._machines.items()
            }
        return values | {own: item.extra.get(name) for name, own in self._manifest.items()}

    def _add(self, wish: str, description: str) -> str:
        name = plain_name(wish)
        while name.lower() in (*_RESERVED, *map(str.lower, self.descriptions)):
            name = f"manifest_{name}"
        self.descriptions[name] = description
        return name


def _without_place(image: str) -> str:
    """A scene from outside its set's folder is named by where it lay on the lab's PC."""
    path = PureWindowsPath(image)  # which knows both kinds of slash
    return path.name if path.anchor or ".." in path.parts else image


def cell(value: object) -> Cell:
    """Return it for a BIDS table, where a text can hold no tab, line end or opening quote."""
    if isinstance(value, float):
        return round(value, 7)
    if isinstance(value, int):
        return int(value)
    return as_text(" ".join(str(value or "").split()).replace('"', "'")) or None
