"""How often each finding says `better` where there is nothing to find, and where there is.

python benchmarks/findings.py [tables] [plans] [coverage] [eeg] [--tiny] [--shared ../shared]

All people are simulated. The part `eeg` adds planted signals to real EEG of a person at rest.
"""

import argparse
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import cyborg.cli  # noqa: F401 (limits BLAS to one thread before numpy loads)

# isort: split
import numpy as np
import pandas as pd
from scipy import signal
from scipy.special import expit, logit, ndtri

from cyborg.analysis import findings
from cyborg.analysis.eeg import folds
from cyborg.analysis.power.simulated_study import SimulatedStudy
from cyborg.analysis.results import Results
from cyborg.analysis.table.answers import COLUMNS, Answers
from cyborg.analysis.table.exclusions import reasons
from cyborg.decoding.physiology import expected_difference
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.trials import Trials
from cyborg.protocol.analysis import Analysis, Primary
from cyborg.protocol.engines import Decoder
from cyborg.study.plan import open_plan
from cyborg.study.power_setup import assume, lay_out
from cyborg.study.templates import create_from_template


def people(rng, accuracies, trials=288, present_share=0.5, shared=0.0):
    """Return the rows of people who saw the same trials. `shared` is a scene's part in an error."""
    truth = np.tile(rng.permutation(trials) < present_share * trials, len(accuracies))
    member, trial = np.divmod(np.arange(len(truth)), trials)
    noise = shared**0.5 * rng.normal(size=trials)[trial] + (1 - shared) ** 0.5 * rng.normal(
        size=len(truth)
    )
    right = noise < ndtri(np.asarray(accuracies))[member]
    return pd.DataFrame({"member": member, "trial": trial, "truth": truth, "vote": right == truth})


def tidy(rows, *others, **fields):
    """Return the table of these people's rows, and of machines' or rules'."""
    rows = rows.assign(kind="person", of="people", session=rows.get("session", rows["member"]))
    rows = pd.concat([rows, *others], ignore_index=True).astype({"truth": float, "vote": float})
    usual = {"condition": "", "scene": rows["trial"], "last_vote": rows["vote"]}
    rows = rows.assign(**{name: value for name, value in usual.items() if name not in rows})
    rows = rows.assign(group=rows["session"], moment=rows["scene"], member=rows["member"].map(str))
    groups, conditions = (
        tuple(rows["group"].unique()),
        tuple(filter(None, rows["condition"].unique())),
    )
    names = list(map(str, range(rows["scene"].max() + 1)))
    return Answers(rows.reindex(columns=COLUMNS), groups, conditions, scene_names=names, **fields)


def rated(rng, rows, apart):
    return rows.assign(rating=rng.normal(5 + apart * (rows["vote"] == rows["truth"])))


def guessers(rng, effect):
    """Five people and a quarter of targets. With an effect they are skilled, and know when."""
    return tidy(rated(rng, people(rng, [0.75 if effect else 0.5] * 5, present_share=0.25), effect))


def equals(rng, effect):
    """Where all are alike and no cue says anything, the majority is the best that can be done."""
    return tidy(rated(rng, people(rng, [0.7] * 7, shared=0.3), 0.8 * effect))


def decoded(rng, effect):
    """The confidence knows each person's track record and response time, whatever the EEG says."""
    rows = people(rng, rng.uniform(0.58, 0.8, 10), shared=0.3)
    right = rows["vote"] == rows["truth"]
    slowness, apart = rng.normal(0.6 * ~right), 0.75 * effect  # an AUC of 0.7
    evidence = max(apart, 0.3) * rng.normal(apart * (right - 0.5))
    record = logit(right.groupby(rows["member"]).transform("mean"))
    confidence = expit(record - 0.6 * (slowness - 0.3) + evidence)
    cues = {"rt_ms": 900 * np.exp(slowness / 4), "eeg_evidence": evidence, "confidence": confidence}
    return tidy(rows.assign(**cues), rules=("majority", "bayes", "bci"))


def with_machine(rng, skill, accuracy, apart=0):
    rows = rated(rng, people(rng, [skill] * 4, shared=0.3), apart)
    own = rows[rows["member"] == 0].assign(
        kind="machine", of="machine", session=0, member="machine"
    )
    own["vote"] = (rng.random(len(own)) < accuracy) == own["truth"]
    own = own.assign(stated=max(accuracy, 0.8), confidence=0.5)
    return tidy(rows, own, machines=("machine",))


def guessing_machine(rng, effect):
    return with_machine(rng, 0.7, 0.85 if effect else 0.5)


def machine_and_guessers(rng, effect):
    """All that the group knows, its machine knows alone. Or people are skilled, and know when."""
    return with_machine(rng, 0.75 if effect else 0.5, 0.8, effect)


def pairs(count, rng, effect):
    """Each pair copies its truly better member, or with an effect pools its evidence."""
    group, trial = np.divmod(np.arange(count * 288), 288)
    skill, truth = ndtri(rng.normal(0.75, 0.04, (2, count))), rng.random(len(trial)) < 0.5
    level = rng.choice([0.25, 0.5, 1.25, 2], len(trial))
    evidence = (2 * truth - 1) * level * skill[:, group] + 0.65 * rng.normal(size=len(trial))
    evidence += 0.76 * rng.normal(size=evidence.shape)
    joint = (
        evidence.sum(axis=0)
        if effect
        else evidence[skill.argmax(axis=0)[group], np.arange(len(trial))]
    )
    trials = pd.DataFrame({"session": group, "trial": trial, "truth": truth, "level": level})
    trials["scene"] = trials.index
    own = (
        trials.assign(member=2 * group + n, vote=e > 0, last_vote=1.0 * (e > 0))
        for n, e in enumerate(evidence)
    )
    decided = trials.assign(
        kind="rule", of="joint", member="joint", last_vote=1.0 * (joint > 0), announced=1
    )
    return tidy(pd.concat(own), decided)


def timeouts(rng, effect):
    """A tenth of the answers are missed in b. With an effect, people also err more there."""
    a, b = people(rng, [0.75] * 20, 144), people(rng, [0.75 - 0.05 * effect] * 20, 144)
    b = b.assign(
        trial=b["trial"] + 144, vote=b["vote"].astype(float).mask(rng.random(len(b)) < 0.1)
    )
    return tidy(pd.concat([a.assign(condition="a"), b.assign(condition="b")]))


def partners(rng, effect):
    """Each person has a usual rating. With an effect, partners meet a third of the way together."""
    rows = people(rng, [0.75] * 48, 160)
    usual, together = rng.normal(4, 0.6, 48), rows["trial"] >= 80
    own, other = usual[rows["member"]], usual[rows["member"] ^ 1]
    rating = rng.normal(own + effect * together * (other - own) / 3)
    condition = np.where(together, "social", "isolated")
    return tidy(
        rows.assign(
            session=rows["member"] // 2, rating=rating, together=1.0 * together, condition=condition
        )
    )


def all_findings(answers):
    return Results(answers).findings


def of_best_member(answers):
    found = (
        findings.of_best_member(answers, findings.over_groups(answers, o), o)
        for o in ("accuracy", "slope")
    )
    return [each for some in found for each in some]


# The study, the findings to count, and what makes them. The last spares the groups' curves.
TABLES = {
    "Five who guess, 25% targets": (guessers, ["group"], all_findings),
    "Seven equals, ratings of noise": (equals, ["group"], all_findings),
    "Ten whose EEG is noise": (decoded, ["eeg", "decoder"], all_findings),
    "Four and a machine that guesses": (guessing_machine, ["machine"], all_findings),
    "A machine and four who guess": (machine_and_guessers, ["group"], all_findings),
    "24 pairs who copy the better": (partial(pairs, 24), ["joint", "slope"], of_best_member),
    "48 pairs who copy the better": (partial(pairs, 48), ["joint", "slope"], of_best_member),
    "20 who miss a tenth in one condition": (
        timeouts,
        ["answered_accuracy"],
        findings.of_conditions,
    ),
    "24 pairs who keep their own ratings": (
        partners,
        ["matching"],
        findings.of_confidence_matching,
    ),
}


def better(make, find, effect, seed):
    found = find(make(np.random.default_rng([seed, effect]), effect))
    return [each.name for each in found if each.verdict == "better"]


def count(title, names, study, studies):
    """`study` takes whether there is an effect, and a seed, and returns the `better` findings."""
    with ProcessPoolExecutor(2) as pool:
        null, effect = (
            Counter(
                name
                for found in pool.map(partial(study, each), range(studies), chunksize=5)
                for name in found
            )
            for each in (0, 1)
        )
    for name in names:
        shares = (
            f"{null[name] / studies:.1%} of {studies}; with an effect {effect[name] / studies:.1%}"
        )
        print(f"{title}, {name}: {shares}", flush=True)


def tables(given):
    for title, (make, names, find) in TABLES.items():
        count(title, names, partial(better, make, find), 2 if given.tiny else 400)


# The template, people in a group, another plan if any, and the settings without and with an effect.
NO_FOLLOWING, RATING = (
    {"follows_advice_share": 0},
    Primary(outcome="rating", contrast=("informed", "alone")),
)
PLANS = {
    "advice: nobody follows; half do": ("advice", 3, None, NO_FOLLOWING, {}),
    "advice, outcome rating: all follow": (
        "advice",
        3,
        RATING,
        {"follows_advice_share": 1},
        {"effect": "informed=0.15"},
    ),
    "matching: nobody follows; half do": ("matching", 1, None, NO_FOLLOWING, {}),
    "dyads: one answers in turn; joint=0.15": (
        "dyads",
        2,
        None,
        NO_FOLLOWING,
        {"effect": "joint=0.15"},
    ),
    "delayed: an AUC of 0.5; of 0.55": ("delayed", 1, None, {"auc": 0.500001}, {"auc": 0.55}),
    "partner: nobody follows; 10%": ("partner", 1, None, {"follows_confidence_share": 0}, {}),
    "neurofeedback: no gain; 4": ("neurofeedback", 1, None, {"insight_effects": {}}, {}),
}


@cache
def laid_out(home, title, effect):
    template, size, primary, *settings = PLANS[title]
    changes = dict(settings[effect])
    effects, auc = [changes.pop("effect")] if "effect" in changes else [], changes.pop("auc", 0.7)
    with open_plan(home / template / "protocol.yaml") as plan:
        protocol = plan.protocol
        analysis = Analysis(primary=primary) if primary else protocol.analysis
        protocol = protocol.changed(
            simulation=protocol.simulation.changed(**changes), analysis=analysis
        )
        plan = replace(plan, protocol=protocol)
        assumed = assume(plan, size, effects, 0.03, auc, 0.84)
        return lay_out(plan, assumed, 24), assumed


def planned(home, title, effect, seed):
    answers = SimulatedStudy(*laid_out(home, title, effect), np.random.default_rng(seed)).answers()
    first = next(findings.of_conditions(answers.only(reasons(answers, answers.plan.exclude) == "")))
    return [first.name] if first.verdict == "better" else []


def plans(given):
    with tempfile.TemporaryDirectory() as name:
        for title, (template, *_) in list(PLANS.items())[2 if given.tiny else 0 :][
            : 1 if given.tiny else None
        ]:
            if not Path(name, template).exists():
                create_from_template(Path(name, template), template, None, lambda: None)
            count(
                f"24 groups, {title}",
                ["planned"],
                partial(planned, Path(name), title),
                2 if given.tiny else 400,
            )


def interval(size, seed):
    rng = np.random.default_rng(seed)
    rows = people(rng, rng.normal(0.7, 0.07, size).clip(0.5, 0.95), shared=0.3)
    right, apart = rows["vote"] == rows["truth"], rng.uniform(0.4, 1.1, size)[rows["member"]]
    evidence = apart * rng.normal(apart * (right - 0.5))
    found = all_findings(
        tidy(rows.assign(eeg_evidence=evidence, confidence=expit(0.85 + evidence)))
    )
    return [(f.difference.value, f.difference.low, f.difference.high) for f in found[:2]]


def coverage(given):
    """People differ in skill and in their EEG. The truth is the mean over all studies."""
    studies = 2 if given.tiny else 400
    for size in (4,) if given.tiny else (4, 10):
        with ProcessPoolExecutor(2) as pool:
            found = np.array(list(pool.map(partial(interval, size), range(studies), chunksize=5)))
        for name, (value, low, high) in zip(
            ("group", "eeg"), found.transpose(1, 2, 0), strict=True
        ):
            truth = value.mean()
            print(
                f"{size} people, {name}: {np.mean((low < truth) & (truth < high)):.1%} cover "
                f"{100 * truth:.1f} points; {np.mean(low > 0):.0%} better",
                flush=True,
            )


@cache
def background(shared):
    """Return the sites, and (sites, samples) in microvolts at the decoder's 64 Hz."""
    import mne

    files = sorted((shared / "data/eeg-background").glob("*.edf"))[2:]
    raw = mne.concatenate_raws(
        [mne.io.read_raw_edf(file, preload=True, verbose="error") for file in files]
    )
    mne.datasets.eegbci.standardize(raw)
    raw.filter(0.15, 26, verbose="error").resample(64, verbose="error")
    return tuple(raw.ch_names), raw.get_data() * 1e6


def with_eeg(shared, planted, trials, effect, seed):
    """Each person gets stretches of the real EEG. Muscle, or an error's wave, follows errors."""
    rng, (sites, samples) = np.random.default_rng([seed, effect]), background(shared)
    rows, settings = people(rng, rng.uniform(0.62, 0.8, 6), trials, shared=0.3), Decoder()
    montage = Montage(
        64, tuple(range(len(sites))), (), (sites.index("Fp1"), sites.index("Fp2")), names=sites
    )
    times_s, parts = np.arange(96) / 64 - 1, []
    for _, own in rows.groupby("member"):
        begins = 96 * np.sort(rng.choice(samples.shape[1] // 96, trials, replace=False))
        epochs = samples[:, begins[:, None] + np.arange(96)].swapaxes(0, 1)
        right = (own["vote"] == own["truth"]).to_numpy()
        if effect:
            epochs[~right] -= expected_difference(sites, times_s)
        if planted == "muscle":
            band = signal.butter(4, (15, 25), "bandpass", fs=64, output="sos")
            bursts = signal.sosfilt(band, rng.normal(size=((~right).sum(), 2, 96))) * (times_s > 0)
            epochs[np.ix_(~right, [sites.index("T7"), sites.index("T8")])] += 25 * bursts
        rt_ms = 900 * np.exp(rng.normal(0.6 * ~right) / 4)
        given = Trials.of(epochs, rt_ms, own["vote"]), right, montage, settings
        parts.append(own.assign(rt_ms=rt_ms, **folds.decoded(*given)))
    return [f.name for f in all_findings(tidy(pd.concat(parts))) if f.verdict == "better"]


def eeg(given):
    for planted in ("muscle",) if given.tiny else ("nothing", "muscle"):
        study = partial(with_eeg, given.shared, planted, 48 if given.tiny else 288)
        count(
            f"Six people, real EEG with {planted}",
            ["eeg", "decoder", "muscle", "eyes"],
            study,
            1 if given.tiny else 20,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, plans, coverage, eeg)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--tiny", action="store_true", help="Only show that this runs.")
    given = parser.parse_args()
    for name in given.parts or parts:
        parts[name](given)
