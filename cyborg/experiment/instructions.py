"""The instructions: the protocol's own pages, or ones that explain its task and its group."""

import math
from collections.abc import Collection, Iterator

from cyborg.experiment.screens import Screen
from cyborg.experiment.wording import Wording
from cyborg.record.messages.conductor import Targets
from cyborg.util.words import capital, counted, listed

_MACHINE = "A machine is a computer program. Like a person, it can be wrong."
_DECODED = (
    "After each round, a hollow bar shows the computer's estimate, from your brain signals, that "
    "you were right. The longer the bar, the likelier. The computer needs some rounds to learn."
)
_ARROWS = "Each answer is an arrow, which points to the side of its button."


def instruction_screens(
    wording: Wording, targets: Targets, known: Collection[str] = ()
) -> list[Screen]:
    """`known` are the headings of pages that need not be read again."""
    if (own := wording.protocol.texts.instructions) is not None:
        return [Screen("text", wording.fill(page.text), page.image) for page in own]
    written = {
        "Your task": list(_task(wording, targets)),
        "Your group" if wording.teammates else "The machine": list(_group(wording)),
        "What you will be told": list(_round(wording)),
    }
    pages = {heading: paragraphs for heading, paragraphs in written.items() if paragraphs}
    pages = {heading: each for heading, each in pages.items() if heading not in known} or pages
    screens = []
    for number, (heading, paragraphs) in enumerate(pages.items(), start=1):
        turn = f"{capital(wording.go_on)} to {'begin' if number == len(pages) else 'read on'}."
        text = wording.fill("\n\n".join([*paragraphs, turn]))
        screens.append(Screen("text", text, heading=heading))
    return screens


def _task(wording: Wording, targets: Targets) -> Iterator[str]:
    protocol = wording.protocol
    line, faces = protocol.timeline(), targets != "none" and not protocol.answers
    question = line.places("answer")[0]
    scenes = [scene for place, scene in line.scenes.items() if place < question]
    stays = scenes[-1].until is not None
    if targets == "block":
        yield f"Each block starts with a {'face' if faces else 'picture'} to remember."
    what = "two pictures side by side" if len(scenes[-1].image) == 2 else "a picture"
    if len(scenes) > 1:
        masked = len(scenes) == 2 and scenes[1].image == ("mask",)
        what = "a picture, and then a pattern" if masked else "pictures, one after the other"
    look = "Look at the cross whenever it shows. " if line.places("fixation") else ""
    seen = f"{look}In each round you will {'see' if stays else 'glimpse'} {what}."
    ask = "whether the person was there" if faces else "{present_answer} or {absent_answer}"
    when = "Then say" if stays else "When the question appears, say"
    how = wording.choices(targets != "none")
    if line.answer(1).with_rating:
        how = (
            f"Each answer has one side of a scale. {capital(wording.adjust)} towards yours: the "
            f"surer you are, the further out. Then {wording.go_on}."
        )
    yield f"{seen}\n{when}{'' if faces else ':'} {ask}.\n\n{how}"
    limit_s = protocol.fusion.response_limit_s(wording.people)
    if math.isinf(limit_s):
        yield "There is no time limit" + ("." if stays else ", but answer as fast as you can.")
    else:
        since = "picture" if line.deadline_from(1, 0, None) == 0 else "question"
        yield f"Answer within {_seconds(limit_s)} of the {since} appearing."
    if rating_ms := line.rating_ms(1) or line.rating_ms(2):
        confirm = "" if protocol.rating.as_published else f", and {wording.go_on} to confirm"
        yield (
            f"Then {wording.adjust} to say how sure you are{confirm}.\n"
            f"You have {_seconds(rating_ms / 1e3)} for that."
        )
    if wording.has_eeg:
        yield "Please keep still. Try not to blink from the picture until just after your answer."


def _group(wording: Wording) -> Iterator[str]:
    people, machines = len(wording.teammates), wording.machines
    if not people:
        yield from _machine_alone(wording)
        return
    members = [counted(people, "teammate")]
    members += [counted(machines, "machine")] if machines else []
    combined = "All answers are combined into the group's decision."
    if machines and not wording.protocol.surely_heeds_machines:
        combined = "The group's decision is made from the people's answers."
    yield f"You work with {listed(members)}, on the same pictures.\n{combined}"
    if machines:
        yield _MACHINE
    if wording.people > 1:
        yield "You will sometimes wait for the others."


def _machine_alone(wording: Wording) -> Iterator[str]:
    """A person alone reads of a machine only if they will see something of it."""
    protocol, shown = wording.protocol, wording.protocol.opinions_shown
    if protocol.machines and shown & {"machine", "group"}:
        yield f"A machine judges the same pictures.\n{_MACHINE}"
    if protocol.machines and "group" in shown:
        made_of = "your answer" + (" and the machine's" if protocol.surely_heeds_machines else "")
        yield f"What is called the group's decision is made from {made_of}."


def _round(wording: Wording) -> Iterator[str]:
    protocol = wording.protocol
    line = protocol.timeline()
    if wording.conditions_show_opinions and protocol.opinions_shown <= {"truth"}:
        yield "In the next block you will not see anybody else's answer."
    for stage, when in ((1, "Before you answer"), (2, "After your answer")):
        if (advice := line.advice(stage)) and (what := wording.opinions(advice.sources)):
            yield f"{when} you will see {what}.{_bars(wording, advice.sources, advice.confidences)}"
    if line.rates_again:
        yield "Then say again how sure you are of your answer."
    if line.stages == 2:
        answer = line.answer(2)
        when = "If the answers differ," if answer.only_if else "In each round"
        if answer.by == "one":
            who = "one of you, in turn, answers for the whole group"
        else:
            who = "you answer a second time, and may keep or change your answer"
        limit_s = protocol.fusion.response_limit_s(wording.people)
        limit = "" if math.isinf(limit_s) else f"\nThe time limit is {_seconds(limit_s)} again."
        yield f"{when} {who}.{limit}"
    if what := wording.opinions(protocol.shown_as_feedback):
        rated = "ratings" in protocol.shown_as_feedback
        bars = _bars(
            wording,
            {"teammates", *protocol.shown_as_feedback} - {"truth", "group"},
            ["rating"] if rated else [],
        )
        yield f"At the end of a round you will see {what}.{bars}"
    if "decoded" in protocol.shown_as_feedback:
        yield _DECODED
    second = line.advice(2)
    if (what and not protocol.texts.as_published) or (second and second.sources):
        yield _ARROWS


def _bars(wording: Wording, sources: Collection[str], confidences: Collection[str]) -> str:
    machine = "machine" in sources
    rated = ("teammates" in sources and "rating" in confidences) or (machine and wording.partners)
    estimated = "decoded" in confidences or "group" in sources or (machine and wording.machines)
    bars = {
        "\nA filled bar shows how sure a person says they are.": rated,
        "\nA hollow bar shows the computer's estimate that an answer is right.": estimated,
    }
    return "".join(words for words, shown in bars.items() if shown and confidences)


def _seconds(seconds: float) -> str:
    return "1 second" if round(seconds, 1) == 1 else f"{round(seconds, 1):g} seconds"
