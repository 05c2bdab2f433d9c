"""What `power` tells: its text, its table and its plot."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from cyborg.analysis.power.assumptions import Assumptions
from cyborg.analysis.power.decisions import refits
from cyborg.analysis.power.estimate import MOST_GROUPS, WANTED_POWER, Studies
from cyborg.analysis.power.layout import StudyLayout
from cyborg.analysis.report import drawing, words
from cyborg.analysis.report.words import Terms
from cyborg.protocol.analysis import BEST_MEMBER
from cyborg.record.state.trial import JOINT
from cyborg.util.errors import refusal
from cyborg.util.files.drafts import result_file, starts_with

_HEADER, _DATA = "groups,trials,power,low,high", "studies simulated by cyborg power"


def assumed_lines(
    layout: StudyLayout, assumed: Assumptions, studies: int, seed: int
) -> Iterator[str]:
    """Yield the lines that tell what the simulated studies took for granted."""
    for label, text in _assumed(layout, assumed, studies, seed).items():
        if text:
            yield textwrap.fill(
                text, 100, initial_indent=f"{label:<11}", subsequent_indent=" " * 11
            )


def _assumed(layout: StudyLayout, assumed: Assumptions, studies: int, seed: int) -> dict[str, str]:
    """Return a paragraph under each heading; an empty one where there is nothing to say."""
    protocol, sim, primary = layout.protocol, layout.protocol.simulation, assumed.primary
    lines = [variant.timeline() for variant in layout.variants]
    machines, say = (
        [machine.name for machine in protocol.machines],
        Terms.of_protocol(protocol).prose(),
    )
    scripted = [machine.name for machine in protocol.machines if machine.engine == "scripted"]
    advised = any(getattr(line.advice(n), "sources", ()) for line in lines for n in (1, 2))
    times = sorted(set(layout.viewing_ms))
    looks = dict.fromkeys(
        "as long as they like" if math.isinf(ms) else f"{ms:g} ms"
        for ms in (times if len(times) < 6 else (times[0], times[-1]))
    )
    effects = ", ".join(
        f"{gain:+g} for " + ("the joint answers" if name == JOINT else f"each person in {name}")
        for name, gain in assumed.effects.items()
    )
    paired = protocol.is_paired(primary)
    learnt = ", ".join(map(str, refits(layout, layout.sessions[0], assumed)))
    assigned = f", conditions {protocol.conditions_assigned} groups" if protocol.conditions else ""
    on_ratings = [
        f"In {name}, they are {gain:g} lower still on errors."
        for name, gain in sim.insight_effects.items()
    ]
    if share := sim.follows_confidence_share:
        on_ratings.append(
            f"Their mean moves {share:.0%} of the way to a scripted machine's confidence."
        )
    return {
        "Test": (
            "The protocol plans none, so it is of " if protocol.analysis.primary is None else "Of "
        )
        + f"{say('terms.question', primary)}. "
        + say("terms.test", paired, "group" if assumed.people > 1 else "participant")
        + (" Only a lead counts as found." if primary.against in (BEST_MEMBER, "chance") else ""),
        "Exclusions": say("terms.exclusions", protocol.analysis.exclude),
        "Studies": f"{studies:,}, with seed {seed}; groups of {assumed.people}{assigned}, in the "
        "protocol's orders. No session is lost, and nobody tires or improves.",
        "Effect": (
            f"On accuracy: {effects}, with an SD of {assumed.effect_sd:g} between groups, "
            "as far as 0 and 100% allow."
            if effects
            else ""
        ),
        "People": f"As under simulation: at 300 ms, sensitivity {sim.sensitivity:g} (SD "
        f"{sim.sensitivity_sd:g}) and specificity {sim.specificity:g} (SD "
        f"{sim.specificity_sd:g}); unhurried, d' is {sim.unhurried_gain:g} times as high. "
        f"Here they look for {' or '.join(looks)}, and answer in {sim.response_ms:g} ms. On "
        f"errors they take {sim.slower_when_wrong_ms:g} ms more, and rate "
        f"{sim.rating_drop_percent:g} lower.",
        "Staircase": f"It holds everyone at {protocol.staircase.accuracy:.0%} from the first "
        "trial, and so cancels any effect on accuracy."
        if protocol.has_staircase
        else "",
        "Ratings": " ".join(on_ratings),
        "Scenes": f"{sim.shared_difficulty:.0%} of a scene's difficulty is shared by a group, "
        "and is drawn anew for each."
        + (
            f" The manifest's {sim.difficulty_column} adds to it."
            if layout.difficulty.any()
            else ""
        ),
        "Advice": (
            f"People give way to most of the others {sim.follows_advice_share:.0%} of the "
            "time, whatever confidence is shown. What that gains adds to any effect."
            if advised
            else ""
        ),
        "EEG": f"A mean AUC of {assumed.decoder_auc:g} within each vote, calibrated, and from the "
        "first trial. A person's lead over 0.5 is from half to 1.5 times the mean's.",
        "Machines": " ".join(
            f"{name} votes as its table says."
            if name in layout.listed
            else f"{name} is as it is scripted."
            if name in scripted
            else f"{name} is {assumed.machine_accuracy:.0%} right, and errs apart from the people."
            for name in machines
        ),
        "Learning": (
            f"bayes learns after the trials {learnt}" if learnt else "bayes does not learn"
        )
        + (
            ", which stands in for learning after each."
            if protocol.learning.when == "trial"
            else "."
        ),
    }


def result_lines(
    found: Sequence[Studies], sizes: Sequence[int], assumed: Assumptions
) -> Iterator[str]:
    """Yield the table of power for each size of study."""
    yield "\ngroups  trials  power  95% interval"
    for each in (studies.curve[size - 1] for studies in found for size in sizes):
        interval = f"{each.low:.0%} to {each.high:.0%}"
        yield f"{each.groups:>6}  {each.trials:>6}  {each.power:>5.0%}  {interval}"
    yield ""
    for studies in found:
        yield f"With {studies.trials} trials, {_verdict(studies, assumed)}"


def _verdict(studies: Studies, assumed: Assumptions) -> str:
    """Say how large the effect came out, and how many groups would find it."""
    gap = studies.overall.value
    if math.isnan(gap):
        return "no study had data for the test; add blocks, groups or people, or exclude less."
    size = words.amount(gap, assumed.primary.outcome, "+").replace(words.MINUS, "-")
    text, wanted = f"the mean difference is {size}. ", f"{WANTED_POWER:.0%}"
    units = f"groups of {assumed.people}" if assumed.people > 1 else "people alone"
    if groups := studies.smallest:
        return f"{text}The smallest design that reaches {wanted} is {groups} {units}."
    text += f"No design that was simulated reaches {wanted}. "
    if groups := studies.extrapolated():
        return f"{text}By extrapolation, about {groups} {units} do."
    return f"{text}Nor is there a sign that {MOST_GROUPS:,} groups would."


@contextmanager
def power_files(out: Path | None, found: Sequence[Studies], sizes: Sequence[int]) -> Iterator[None]:
    """Refuse a place that will not do, and at the end write what has been put into `found`."""
    if out is None:
        yield
        return
    if out.suffix.lower() != ".csv":
        raise refusal("name a .csv file with --out; the plot goes beside it", out)
    with (
        result_file(out, starts_with(_HEADER)) as table,
        result_file(
            out.with_suffix(".svg"), lambda old: _DATA.encode() in old.read_bytes()
        ) as plot,
    ):
        yield
        rows = [asdict(studies.curve[size - 1]) for studies in found for size in sizes]
        pd.DataFrame(rows).to_csv(table, index=False, float_format="%.4f", lineterminator="\n")
        plot.write_bytes(drawing.drawn(_DATA, lambda figure: _draw(figure, found)))


def _draw(figure: Figure, found: Sequence[Studies]) -> None:
    (axes,) = drawing.panels(figure, 1, 3.2)
    for studies in found:
        curve = pd.DataFrame(map(asdict, studies.curve))
        groups = curve["groups"]
        (line,) = axes.plot(groups, 100 * curve["power"], "o-", label=f"{studies.trials} trials")
        axes.fill_between(
            groups,
            100 * curve["low"],
            100 * curve["high"],
            color=line.get_color(),
            alpha=0.15,
            lw=0,
        )
    axes.axhline(100 * WANTED_POWER, color=drawing.GREY, linestyle=":", label=f"{WANTED_POWER:.0%}")
    axes.set(xlabel="Groups", ylabel="Studies that find the effect, %", ylim=(0, 101))
    axes.grid(axis="y")
    drawing.whole_numbers(axes)
    drawing.legend(figure, axes)
