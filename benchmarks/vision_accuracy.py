"""How often the engines are right: offline, live, held out, with rare targets, when altered."""

import itertools
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from sklearn.metrics import roc_auc_score
from vision_settings import PEER, Settings
from vision_table import print_header, print_row

from cyborg.analysis.groups.intervals import estimate
from cyborg.analysis.table.moments import find_moments
from cyborg.arrays import Flags, Floats, Pixels
from cyborg.stimuli.images import read_rgb
from cyborg.stimuli.manifest import ManifestRow, Scene, StimulusSet, load_set, write_manifest
from cyborg.util.errors import refusal
from cyborg.vision import default
from cyborg.vision.catalogue import create_engine, learn_targets
from cyborg.vision.default import DefaultEngine
from cyborg.vision.dlib_models.weights import weights_folder
from cyborg.vision.engine import Engine, Match
from cyborg.vision.face_pipeline import LOWEST_SCORE, FacePipeline
from cyborg.vision.folds import cross_validate
from cyborg.vision.offline import seeded_order
from cyborg.vision.sface import pipeline as sface
from cyborg.vision.sface.pipeline import CONTRAST, SFaceEngine, SFacePipeline
from cyborg.vision.template import Growth
from cyborg.vision.voter import Voter

SEEDS = range(5)
FIGURES = ("Accuracy (range)", "Sensitivity", "Specificity", "AUC", "Brier score")
_EARLY_TRIALS = 16
_GROWTHS = {"sure": (0.55, 0.6, 0.65), "lent_for_each": (1, 2), "photo_weight": (0.75, 1.5, 3)}
_RARE_SHARES = (0, 0.01, 0.02, 0.05)
_RARE_GROWTHS = {"as shipped": {}, "the best tenth": {"sure": 10, "commonest": 10, "share": 0.1}}

Order = Callable[[StimulusSet, int], Sequence[Scene]]


@dataclass(frozen=True)
class Run:
    """One pass over a set, in the order seen. Each array is (trials,)."""

    present: Flags
    distances: Floats
    vote: Flags
    p_present: Floats

    @classmethod
    def folded(cls, present: Flags, distances: Floats) -> "Run":
        votes = cross_validate(distances, present)
        return cls(present, distances, votes.vote, votes.p_present)

    @classmethod
    def live(cls, present: Flags, distances: Floats, engine: str) -> "Run":
        voter, votes = Voter(Settings(engine)), []
        for trial, distance in enumerate(distances.tolist()):
            match = Match(None, 0) if np.isnan(distance) else Match(distance, 1)
            votes.append(voter.vote(trial, match))
            voter.closed(trial, bool(present[trial]))
        vote, p_present = zip(*((each.present, each.p_present) for each in votes), strict=True)
        return cls(present, distances, np.array(vote), np.array(p_present))

    def first(self, trials: int) -> "Run":
        return Run(*(values[:trials] for values in vars(self).values()))

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.vote == self.present))


@dataclass(frozen=True)
class Design:
    """How an engine with a template is built. Its pipeline has one constant that can be tuned."""

    engine: Callable[[Any, Growth], DefaultEngine | SFaceEngine]
    growth: Growth
    pipeline: Callable[[float], FacePipeline | SFacePipeline]
    constant: str
    shipped: float
    others: tuple[float, ...]


DESIGNS = {
    "default": Design(
        DefaultEngine,
        default.GROWTH,
        lambda score: FacePipeline(weights_folder(), score),
        "Lowest score",
        LOWEST_SCORE,
        (-0.8, -1.2),
    ),
    "sface": Design(
        SFaceEngine, sface.GROWTH, partial(SFacePipeline, None), "Contrast", CONTRAST, (35, 60)
    ),
}


class KeptSight:
    """Looks at each array once. What is seen does not depend on the order, so seeds share it."""

    def __init__(self, pipeline: FacePipeline | SFacePipeline) -> None:
        self._pipeline = pipeline
        self._kept: dict[int, object] = {}
        self._portraits: dict[bytes, object] = {}

    def portrait(self, pixels: Pixels) -> object:
        if (key := pixels.tobytes()) not in self._portraits:
            self._portraits[key] = self._pipeline.portrait(pixels)
        return self._portraits[key]

    def faces(self, pixels: Pixels) -> object:
        if id(pixels) not in self._kept:
            self._kept[id(pixels)] = self._pipeline.faces(pixels)
        return self._kept[id(pixels)]


class Bench:
    """A set's scenes, decoded and altered."""

    def __init__(
        self, stimuli: StimulusSet, alter: Callable[[Pixels], Pixels] = np.asarray
    ) -> None:
        self.stimuli = stimuli
        self._pixels = {scene: alter(read_rgb(scene.image)) for scene in stimuli.scenes}
        self._paper: Mapping[Scene, float] = {}
        self._sights: dict[tuple[str, float], KeptSight] = {}

    def engine(
        self, name: str, constant: float | None = None, **growth: float
    ) -> DefaultEngine | SFaceEngine:
        """Return a new engine, as shipped but for these constants."""
        design = DESIGNS[name]
        constant = constant or design.shipped
        if (name, constant) not in self._sights:
            self._sights[name, constant] = KeptSight(design.pipeline(constant))
        return design.engine(self._sights[name, constant], replace(design.growth, **growth))

    def runs(self, name: str, order: Order = seeded_order, **growth: float) -> list[Run]:
        orders = [order(self.stimuli, seed) for seed in SEEDS]
        if name in DESIGNS:
            return [
                _run(each, self.distances(self.engine(name, **growth), each)) for each in orders
            ]
        self._paper = self._paper or self.distances(create_engine(name), self.stimuli.scenes)
        return [_run(each, self._paper) for each in orders]

    def distances(self, engine: Engine, scenes: Sequence[Scene]) -> dict[Scene, float]:
        learn_targets(engine, self.stimuli.targets)
        found = [engine.match(self._pixels[scene], scene.target_hash).distance for scene in scenes]
        return dict(zip(scenes, np.array(found, dtype=float).tolist(), strict=True))


def report_accuracy(
    stimuli: StimulusSet, engines: Sequence[str], peer: Mapping[Scene, float]
) -> None:
    """`peer` has face_recognition's distances, if it has been run."""

    def print_rows(label: str, engine: str, runs: Sequence[Run]) -> None:
        live = [Run.live(run.present, run.distances, engine) for run in runs]
        early = [run.first(_EARLY_TRIALS) for run in live]
        print_row(label, "8 folds", *_figures(runs))
        print_row(label, "live", *_figures(live))
        print_row(label, f"live, first {_EARLY_TRIALS} trials", *_figures(early))

    bench = Bench(stimuli)
    print_header("Engine", "Threshold from", *FIGURES)
    if peer:
        print_rows(PEER, "paper", [_run(seeded_order(stimuli, seed), peer) for seed in SEEDS])
    intervals = []
    for name in engines:
        print_rows(name, name, runs := bench.runs(name))
        intervals.append(f"{name} {_interval(stimuli, runs)}")
        if name in DESIGNS:
            print_rows(f"{name}, no growth", name, bench.runs(name, share=0))
    print(f"\n95% intervals of the accuracy over 8 folds: {'; '.join(intervals)}")


def _interval(stimuli: StimulusSet, runs: Sequence[Run]) -> str:
    """Frames of one passage count as one, as in `cyborg analyse`."""
    right = dict.fromkeys(stimuli.scenes, 0.0)
    for seed, run in zip(SEEDS, runs, strict=True):
        for scene, hit in zip(seeded_order(stimuli, seed), run.vote == run.present, strict=True):
            right[scene] += hit / len(runs)
    moments, _ = find_moments([(s.image_hash, s.image.name, dict(s.extra)) for s in right])
    found = estimate(np.array(list(right.values())), np.ones(len(right)), moments)
    return "{:.1%} to {:.1%} ({} clusters)".format(*found.interval, found.clusters)


def report_tuning(stimuli: StimulusSet, engines: Sequence[str]) -> None:
    """Choose the constants on one target's scenes, and report on the other's.

    They are chosen by accuracy: among all, and among those that keep strangers out of the template.
    """
    if len(stimuli.targets) != 2:
        raise refusal("tuning needs a set with two targets, as the paper's has", stimuli.folder)
    for name in filter(DESIGNS.__contains__, engines):
        design, searched = DESIGNS[name], _search(Bench(stimuli), name)
        shipped = (design.shipped, *(getattr(design.growth, each) for each in _GROWTHS))
        constants = f"{design.constant}, sure match, faces for each, photo weight"
        print_header("Engine", "Sequence", "Constants", constants, *FIGURES)
        for judged, other in ((0, 1), (1, 0)):
            tried = searched[other]
            ranked = sorted(tried, key=lambda key: -sum(run.accuracy for run, _ in tried[key]))
            clean = min(ranked, key=lambda key: np.mean([n for _, n in tried[key]]) >= 1)
            for label, key in {
                f"chosen on {other + 1}": clean,
                f"chosen on {other + 1}, strangers allowed": ranked[0],
                "as shipped": shipped,
            }.items():
                figures = _figures([run for run, _ in searched[judged][key]])
                print_row(name, judged + 1, label, ", ".join(map(str, key)), *figures)


def _search(bench: Bench, name: str) -> list[dict[tuple[float, ...], list[tuple[Run, float]]]]:
    """Return, by target and constants, each seed's run and the strangers in its template."""
    design, results = DESIGNS[name], {target: {} for target in bench.stimuli.targets}
    for key in itertools.product((design.shipped, *design.others), *_GROWTHS.values()):
        growth = dict(zip(_GROWTHS, key[1:], strict=True))
        for scenes in (seeded_order(bench.stimuli, seed) for seed in SEEDS):
            distances = bench.distances(engine := bench.engine(name, key[0], **growth), scenes)
            for target, strangers in _strangers(engine, distances).items():
                own = [scene for scene in scenes if scene.target_hash == target]
                results[target].setdefault(key, []).append((_run(own, distances), strangers))
    return list(results.values())


def _strangers(
    engine: DefaultEngine | SFaceEngine, distances: Mapping[Scene, float]
) -> dict[str, float]:
    """Return how many faces each template holds from scenes without its target."""
    counts = {}
    for target, template in engine.templates.items():
        seen = [s for s, d in distances.items() if s.target_hash == target and not np.isnan(d)]
        lent = zip(reversed(seen), template.lent[::-1], strict=False)
        counts[target] = sum(weight for scene, weight in lent if not scene.present)
    return counts


def report_rarity(stimuli: StimulusSet, engines: Sequence[str]) -> None:
    """What gets into the template, and what the live machine says, where targets are few."""
    bench = Bench(stimuli)
    print_header(
        "Engine", "Target scenes", "Growth", "Strangers in a template", "Sensitivity", "Specificity"
    )
    for name, share in itertools.product(filter(DESIGNS.__contains__, engines), _RARE_SHARES):
        for label, growth in _RARE_GROWTHS.items():
            strangers, runs = [], []
            for seed in SEEDS:
                scenes, engine = _thinned(stimuli, seed, share), bench.engine(name, **growth)
                distances = bench.distances(engine, scenes)
                present = np.array([scene.present for scene in scenes])
                runs.append(Run.live(present, np.array(list(distances.values())), name))
                strangers += _strangers(engine, distances).values()
            print_row(name, f"{share:.0%}", label, f"{np.mean(strangers):.1f}", *_rates(runs))


def report_robustness(stimuli: StimulusSet, engines: Sequence[str]) -> None:
    print_header("Scenes", "Engine", *FIGURES)

    def compare(label: str, bench: Bench, order: Order = seeded_order) -> None:
        for name in engines:
            print_row(label, name, *_figures(bench.runs(name, order)))

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(_renamed(stimuli, Path(folder)))
        compare("files renamed", bench)
        compare("order reversed", bench, lambda *given: seeded_order(*given)[::-1])
        compare("blocks mixed", bench, _mixed_order)
    for label, alter in {
        "0.75 times the size": partial(_resized, 0.75),
        "1.5 times the size, mirrored": lambda pixels: _resized(1.5, pixels[:, ::-1]),
        "coloured": _coloured,
        "dim and noisy": _dim,
        "pale, lit from one side": _side_lit,
    }.items():
        compare(label, Bench(stimuli, alter))


def _run(scenes: Sequence[Scene], distances: Mapping[Scene, float]) -> Run:
    present = np.array([scene.present for scene in scenes])
    return Run.folded(present, np.array([distances[scene] for scene in scenes]))


def _figures(runs: Sequence[Run]) -> list[str]:
    """Return means over the runs. For the AUC, a scene without a face is the farthest."""
    accuracies = [run.accuracy for run in runs]
    auc = [
        roc_auc_score(run.present, -np.nan_to_num(run.distances, nan=np.finfo(np.float32).max))
        for run in runs
        if run.present.any()
    ]
    return [
        f"{np.mean(accuracies):.1%} ({100 * min(accuracies):.1f}-{100 * max(accuracies):.1f})",
        *_rates(runs),
        f"{np.mean(auc):.3f}",
        f"{np.mean([(run.p_present - run.present) ** 2 for run in runs]):.3f}",
    ]


def _rates(runs: Sequence[Run]) -> list[str]:
    """Return sensitivity and specificity."""
    present = np.concatenate([run.present for run in runs])
    right = np.concatenate([run.vote for run in runs]) == present
    return [f"{right[kind].mean():.1%}" if kind.any() else "" for kind in (present, ~present)]


def _thinned(stimuli: StimulusSet, seed: int, share: float) -> list[Scene]:
    """Return the seed's order, with only this share of each target's scenes showing it."""
    scenes, rng, dropped = seeded_order(stimuli, seed), np.random.default_rng(seed), set()
    for target in stimuli.targets:
        own = [scene for scene in scenes if scene.target_hash == target]
        present = [scene for scene in own if scene.present]
        kept = round((len(own) - len(present)) * share / (1 - share))
        dropped |= {present[index] for index in rng.permutation(len(present))[kept:]}
    return [scene for scene in scenes if scene not in dropped]


def _renamed(stimuli: StimulusSet, folder: Path) -> StimulusSet:
    """Return a copy of the set whose files are named by their hashes."""
    for digest, path in stimuli.files.items():
        shutil.copyfile(path, folder / digest)
    entries = [ManifestRow(s.image_hash, s.block, s.target_hash, s.present) for s in stimuli.scenes]
    write_manifest(folder, entries)
    return load_set(folder)


def _mixed_order(stimuli: StimulusSet, seed: int) -> list[Scene]:
    order = np.random.default_rng(seed).permutation(len(stimuli.scenes))
    return [stimuli.scenes[index] for index in order]


def _resized(zoom: float, pixels: Pixels) -> Pixels:
    image = Image.fromarray(pixels)
    return np.array(image.resize((round(image.width * zoom), round(image.height * zoom))))


def _coloured(pixels: Pixels) -> Pixels:
    """Return the scene with blue shadows, the colour of skin in between, and yellow lights."""
    grey = Image.fromarray(pixels).convert("L")
    return np.array(ImageOps.colorize(grey, black="#001040", mid="#b07850", white="#fff8c0"))


def _dim(pixels: Pixels) -> Pixels:
    """Return the scene at half its brightness, with noise of 2 grey levels."""
    noise = np.random.default_rng(int(pixels.sum())).normal(0, 2, (*pixels.shape[:2], 1))
    return np.clip(np.rint(pixels / 2 + noise), 0, 255).astype(np.uint8)


def _side_lit(pixels: Pixels) -> Pixels:
    """Return the scene with a gamma of 0.6, and its light falling to 40% from right to left."""
    light = np.linspace(0.4, 1, pixels.shape[1])[:, None]
    return np.asarray(255 * (pixels / 255) ** 0.6 * light).astype(np.uint8)
