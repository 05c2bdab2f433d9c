"""The screen that tells a person how a trial went."""

from collections.abc import Iterator
from dataclasses import replace

from cyborg.experiment.screens import Screen, Source, Tile
from cyborg.experiment.wording import Wording
from cyborg.record.messages.conductor import Opinion, Page, TrialFeedback


def feedback_screen(wording: Wording, page: Page, seat: str, own: bool | None) -> Screen:
    """`own` is the last answer given at this seat."""
    told = page.told
    assert told is not None
    tiles = list(_tiles(wording, told, page.targets != "none", seat, own))
    if wording.protocol.texts.as_published and not (told.opinions or told.decoded):
        return Screen("text", "\n".join(tile.label for tile in tiles[1:]))
    verdict = "feedback_right" if own == told.truth else "feedback_wrong"
    heading = "" if None in (own, told.truth) else wording.say(verdict)
    if heading == "Right" and "right" in (wording.answer(side).lower() for side in (True, False)):
        heading = "Correct"
    lacking = seat in told.decoded and told.decoded[seat] is None and own is not None
    from_eeg = seat in told.decoded and all(tile.confidence is None for tile in tiles[1:])
    legend = "legend_rating", "legend_decoded" if from_eeg else "legend_confidence"
    return Screen(
        "text",
        wording.say("no_estimate") if lacking else "",
        heading=heading,
        tiles=tuple(tile for tile in tiles if tile.label),
        labels=tuple(map(wording.say, legend)) if told.opinions or told.decoded else (),
    )


def feedback_samples(wording: Wording, seat: str, page: Page) -> Iterator[Screen]:
    """Yield screens with every text of decoded feedback, so that no value is later than another."""
    for percent in range(101) if "decoded" in wording.protocol.shown_as_feedback else ():
        told = TrialFeedback(duration_ms=0, decoded={seat: percent / 100 or None})
        yield feedback_screen(
            wording, page.model_copy(update={"told": told}), seat, percent % 2 == 0
        )


def _tiles(
    wording: Wording, told: TrialFeedback, has_target: bool, seat: str, own: bool | None
) -> Iterator[Tile]:
    """The person's own answer comes first."""
    opinions = {(each.source, each.name): each for each in told.opinions}

    def tile(text: str, present: bool | None, source: Source, name: str = "") -> Tile:
        missing = "no_answer" if source == "person" else "undecided"
        answer = wording.say(missing) if present is None else wording.answer(present)
        label = wording.say(text, has_target, answer=answer, name=name)
        said = "" if present is None else answer
        return Tile(label, said, present, source=source, own=text == "feedback_own")

    def teammate(name: str, present: bool | None) -> Tile:
        shown = tile("feedback_teammate", present, "person")
        return (
            shown if len(wording.teammates) == 1 else replace(shown, label=wording.teammate(name))
        )

    def with_bars(plain: Tile, opinion: Opinion | None, decoded: float | None = None) -> Tile:
        rating, confidence = (opinion.rating, opinion.confidence) if opinion else (None, None)
        confidence = decoded if confidence is None else confidence
        percent = None if confidence is None else round(100 * confidence)
        rated = wording.protocol.rating.label(rating)
        return replace(plain, rating=rating, confidence=percent, rated=rated)

    yield with_bars(
        tile("feedback_own", own, "person"), opinions.get(("person", seat)), told.decoded.get(seat)
    )
    if told.opinions:
        others = ((name, opinions.get(("person", name))) for name in wording.others)
        yield from (
            with_bars(teammate(name, said.present if said else None), said) for name, said in others
        )
    elif seat in told.teammates and (wording.others or not wording.partners):
        present, absent = told.teammates[seat]
        if len(wording.others) == 1 and wording.protocol.texts.feedback_teammates is None:
            yield teammate(wording.others[0], bool(present) if present + absent else None)
        else:
            yield Tile(wording.say("feedback_teammates", present=present, absent=absent), "", None)
    for name, vote in told.machines.items():
        is_partner = name in wording.partners
        plain = (
            teammate(name, vote) if is_partner else tile("feedback_machine", vote, "machine", name)
        )
        yield with_bars(plain, opinions.get(("machine", name)))
    if told.group is not None:
        yield tile("feedback_group", told.group, "group")
    if told.truth is not None:
        yield tile("feedback_truth", told.truth, "truth")
