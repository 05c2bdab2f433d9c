"""What participants are told after a trial: gathered by the conductor, worded at each seat."""

from collections.abc import Sequence

from cyborg.experiment.screens import Screen, Source, Tile
from cyborg.experiment.wording import Wording
from cyborg.protocol.protocol import Protocol
from cyborg.record.messages.bodies import Page, Told
from cyborg.record.state.trial import ClosedTrial


def gather(protocol: Protocol, trial: ClosedTrial, seats: Sequence[str]) -> Told:
    """Only votes that were counted are told."""
    show, counted = protocol.shown_as_feedback, trial.counted
    machines = {each.name: counted.machine_vote(each.name) for each in protocol.machines}
    voters = counted.responses.keys() | trial.state.counted_again().responses.keys()
    others = {seat: [trial.last_vote(s) for s in voters if s != seat] for seat in seats}
    teammates = {seat: (said.count(True), said.count(False)) for seat, said in others.items()}
    return Told(
        duration_ms=protocol.feedback.duration_ms,
        truth=trial.truth if "truth" in show else None,
        group=trial.group_vote if "group" in show else None,
        machines=machines if "machine" in show else {},
        teammates=teammates if "teammates" in show else {},
    )


def feedback_screen(wording: Wording, page: Page, seat: str, own: bool | None) -> Screen:
    """`own` is the last answer given at this seat."""
    told, has_target = page.told, page.targets != "none"
    assert told is not None

    def tile(text: str, present: bool | None, source: Source, name: str = "") -> Tile:
        missing = "no_answer" if source == "person" else "undecided"
        answer = wording.say(missing) if present is None else wording.answer(present)
        label = wording.say(text, has_target, answer=answer, name=name)
        return Tile(label, "", present, source=source, own=text == "feedback_own")

    tiles = [
        tile("feedback_machine", said, "machine", name) for name, said in told.machines.items()
    ]
    if seat in told.teammates:
        present, absent = told.teammates[seat]
        if len(wording.others) == 1 and wording.protocol.texts.feedback_teammates is None:
            said = bool(present) if present + absent else None
            tiles.insert(0, tile("feedback_teammate", said, "person"))
        else:
            counts = wording.say("feedback_teammates", present=present, absent=absent)
            tiles.insert(0, Tile(counts, "", None))
    tiles += [] if told.group is None else [tile("feedback_group", told.group, "group")]
    tiles += [] if told.truth is None else [tile("feedback_truth", told.truth, "truth")]
    if wording.protocol.texts.as_published:
        return Screen("text", "\n".join(each.label for each in tiles))
    verdict = "feedback_right" if own == told.truth else "feedback_wrong"
    heading = "" if None in (own, told.truth) else wording.say(verdict)
    tiles.insert(0, tile("feedback_own", own, "person"))
    return Screen("text", heading=heading, tiles=tuple(each for each in tiles if each.label))
