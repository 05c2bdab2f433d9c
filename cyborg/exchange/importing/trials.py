"""Parts the markers into trials, and reads what each says about its scene."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from cyborg.exchange.importing.mapping import TrialMarkers
from cyborg.exchange.patterns import Patterns
from cyborg.exchange.recordings.markers import Marker
from cyborg.protocol.yaml_tree import Location, Tree
from cyborg.util.errors import InputError

MOST_TRIALS = 3000
_ABOUT_SCENE = ("target_present", "target_absent", "scene_name", "target_name")


@dataclass
class MarkedAnswer:
    """One person's answer in one trial, as far as the markers tell it."""

    click_s: float | None = None
    vote: bool | None = None
    right: bool | None = None
    rating: float | None = None
    """On the recording's own scale."""
    rated_s: float | None = None


@dataclass
class MarkedTrial:
    """A trial as far as it is known. It fills up from markers, a table, and a stimulus set."""

    onset_s: float
    end_s: float
    block: str | None
    skipped: bool
    truth: bool | None = None
    name: str | None = None
    target: str | None = None
    extra: dict[str, str] = field(default_factory=dict)
    answers: list[MarkedAnswer] = field(default_factory=list)

    def __str__(self) -> str:
        return f"the trial at {self.onset_s:.3f} s"


def misfit(tree: Tree, location: Location, message: str) -> InputError:
    """Return the error for a setting of the map that does not fit the recording."""
    return InputError(tree.fault(location, f"{location[-1]}: {message}"))


def between(markers: Sequence[Marker], begin_s: float, end_s: float) -> Sequence[Marker]:
    """Return the markers from `begin_s` up to, and without, `end_s`."""
    first, last = (bisect_left(markers, t, key=lambda m: m.time) for t in (begin_s, end_s))
    return markers[first:last]


def find_trials(markers: Sequence[Marker], rules: TrialMarkers, tree: Tree) -> list[MarkedTrial]:
    """Return every scene's trial, also those to be skipped."""
    trials, borders = _scenes(markers, rules)
    if not 0 < len(trials) <= MOST_TRIALS:
        fit = f"{len(trials):,} markers fit, but {MOST_TRIALS:,} trials are the most"
        hint = "no marker fits; write a list as [a, b], and run import without --map to see them"
        raise misfit(tree, ("trials", "scene"), fit if trials else hint)
    start = Patterns(rules.start)
    starts = [-math.inf, *(marker.time for marker in markers if start.match(marker.text))]
    begins, before_s = [], -math.inf
    for trial in trials:
        if trial.onset_s == before_s:
            raise misfit(tree, ("trials", "scene"), f"two markers fit {trial}; list only one")
        latest = starts[bisect_right(starts, trial.onset_s) - 1]
        begins.append(latest if latest > before_s else trial.onset_s)
        before_s = trial.onset_s
    about = {name: Patterns(getattr(rules, name)) for name in _ABOUT_SCENE}
    for trial, begin_s, next_s in zip(trials, begins, [*begins[1:], math.inf], strict=True):
        trial.end_s = min([next_s, *borders[bisect_right(borders, trial.onset_s) :][:1]])
        if not trial.skipped:
            _describe(trial, between(markers, begin_s, trial.end_s), about, tree)
    _refuse_early_markers(markers, begins, about, tree)
    return trials


def _scenes(
    markers: Sequence[Marker], rules: TrialMarkers
) -> tuple[list[MarkedTrial], list[float]]:
    """Also return the times at which a block or a skipped part begins or ends."""
    scene, block = Patterns(rules.scene), Patterns(rules.block)
    skip_from, skip_until = Patterns(rules.skip_from), Patterns(rules.skip_until)
    trials, borders = list[MarkedTrial](), []
    name, blocks, skipping = None, 0, bool(skip_until and not skip_from)
    for marker in markers:
        before = name, skipping
        if found := block.match(marker.text):
            blocks += 1
            name = found.value if found.captured else str(blocks)
        if skip_until.match(marker.text) or (not skip_until and name != before[0]):
            skipping = False
        if skip_from.match(marker.text):
            skipping = True
        if (name, skipping) != before:
            borders.append(marker.time)
        if scene.match(marker.text):
            skipped = skipping or len(trials) < rules.skip_first
            trials.append(MarkedTrial(marker.time, math.inf, name, skipped))
    return trials, borders


def _describe(
    trial: MarkedTrial, own: Sequence[Marker], about: dict[str, Patterns], tree: Tree
) -> None:
    hint = "; if a trial's markers begin before its scene, list the first under start"
    values = {
        name: sorted({found.value for marker in own if (found := patterns.match(marker.text))})
        for name, patterns in about.items()
    }
    if values["target_present"] and values["target_absent"]:
        both = f"{values['target_present'][0]!r} and {values['target_absent'][0]!r}"
        message = f"{trial} is both present and absent, by {both}{hint}"
        raise misfit(tree, ("trials", "target_absent"), message)
    for name in ("scene_name", "target_name"):
        if len(values[name]) > 1:
            message = f"{trial} has two, {values[name][0]!r} and {values[name][1]!r}{hint}"
            raise misfit(tree, ("trials", name), message)
    if values["target_present"] or values["target_absent"]:
        trial.truth = bool(values["target_present"])
    trial.name, trial.target = (next(iter(values[n]), None) for n in ("scene_name", "target_name"))


def _refuse_early_markers(
    markers: Sequence[Marker], begins: Sequence[float], about: dict[str, Patterns], tree: Tree
) -> None:
    """Markers that come just before their scene would each be taken for the trial before."""

    def said(names: Sequence[str], begin_s: float, end_s: float) -> bool:
        return any(about[n].match(m.text) for m in between(markers, begin_s, end_s) for n in names)

    for names in (_ABOUT_SCENE[:2], _ABOUT_SCENE[2:3], _ABOUT_SCENE[3:]):
        if said(names, -math.inf, begins[0]) and not said(names, begins[-1], math.inf):
            message = "these markers come before their scene; list a trial's first under start"
            raise misfit(tree, ("trials", names[0]), message)
