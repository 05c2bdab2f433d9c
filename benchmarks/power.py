"""Whether the plan's test and `cyborg power` can be trusted, and what `power` costs.

python benchmarks/power.py [null] [closed] [learning] [simulate] [time] [--tiny]

All data is simulated. Without a name, all parts run.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import cyborg.cli  # noqa: F401 (limits BLAS to one thread before numpy loads)

# isort: split
import cost
import numpy as np
import yaml
from scipy import stats

from cyborg.analysis.contrasts.compare import planned
from cyborg.analysis.contrasts.t_test import difference
from cyborg.analysis.power.estimate import Studies, simulate_studies
from cyborg.analysis.power.simulated_study import SimulatedStudy
from cyborg.analysis.table.of_sessions import of_sessions
from cyborg.analysis.table.sessions import Session
from cyborg.protocol.rig import Rig, Seat
from cyborg.runtime.operator import Operator
from cyborg.runtime.virtual_shell import VirtualSession
from cyborg.study.create import create_session, describe, seat_members
from cyborg.study.plan import open_plan
from cyborg.study.power_setup import assume, lay_out

ADVICE = ["scene", "answer", "rating", {"advice": {"from": ["teammates", "machine"]}}, "answer"]


def protocol(folder, of, **sections):
    """Without stimuli it has the paper's 6 blocks of 48 trials, and a machine."""
    settings = {"conditions": [{"name": "a"}, {"name": "b"}]}
    settings["analysis"] = {"primary": {"of": of, "contrast": ["a", "b"]}}
    path = folder / "protocol.yaml"
    path.write_text(yaml.safe_dump(settings | sections))
    return path


def prepared(path, people, groups, effect, sd, trials=0, auc=0.7):
    with open_plan(path) as plan:
        assumed = assume(plan, people, [f"a={effect}"], sd, auc, 0.84)
        return lay_out(plan, assumed, groups, trials), assumed


def told(power):
    return f"{power.power:.1%} ({power.low:.1%} to {power.high:.1%})"


def null(folder, tiny):
    """Sessions have two blocks, between which `bayes` learns: it is fitted for 48,000 groups."""
    count = 10 if tiny else 2000
    print(f"{count} studies of groups of 3; the effect has mean 0, and SD 0.05 between groups.")
    print("False positives / intervals that cover the overall mean, with 4, 12 and 24 groups:")
    designs = ("bayes", "within", 96), ("people", "within", 288), ("people", "between", 96)
    short = {"blocks": {"names": ["1", "2"]}, "learning": {"when": "block"}}
    for seed, (of, assigned, trials) in enumerate(designs):
        for name, trial in (("no advice", {}), ("advice", {"steps": ADVICE})):
            path = protocol(folder, of, conditions_assigned=assigned, trial=trial, **short)
            found = simulate_studies(
                *prepared(path, 3, 24, 0, 0.05, trials), count, 2 * seed + bool(trial)
            )
            truth, cells = found.overall.value, []
            for groups in (4, 12, 24):
                tests = [difference(a, b, found.paired) for a, b in found.values[:, :, :groups]]
                covered = np.mean([each.low <= truth <= each.high for each in tests])
                cells.append(f"{np.mean([each.p < 0.05 for each in tests]):.1%} / {covered:.1%}")
            print(f"  {of}, {assigned}, {trials} trials, {name}: {', '.join(cells)}", flush=True)
    layout, assumed = prepared(protocol(folder, "people"), 3, 12, 0, 0.05)
    false = 0
    for seed in range(count // 4):
        answers = SimulatedStudy(layout, assumed, np.random.default_rng(seed)).answers()
        people = answers.people.assign(group=answers.people["member"])
        answers = replace(answers, rows=people, groups=people["member"].unique())
        false += planned(answers, assumed.primary).difference.p < 0.05
    print(f"With each person as a unit (12 groups, no advice): {false / (count // 4):.1%} false")


def closed(folder, tiny):
    """People who are all alike and alone: the difference is that of two binomial shares."""
    alike = {"sensitivity": 0.7, "specificity": 0.7, "sensitivity_sd": 0, "specificity_sd": 0}
    path = protocol(folder, "people", simulation=alike, machines="none")
    found = simulate_studies(*prepared(path, 1, 24, 0.04, 0.05), 10 if tiny else 2000)
    sd = np.sqrt((0.7 * 0.3 + 0.74 * 0.26 - 0.05**2) / 144 + 0.05**2)
    for n in (6, 12, 24):
        limit, shifted = stats.t.isf(0.025, n - 1), stats.nct(n - 1, 0.04 / sd * np.sqrt(n))
        exact = shifted.sf(limit) + shifted.cdf(-limit)
        print(f"{n} people: power {told(found.power(n))}, closed form {exact:.1%}")


def learning(folder, tiny):
    """The same answers, with `bayes` fitted as `power` does and after every trial."""
    path = protocol(folder, "bayes", trial={"steps": ADVICE})
    layout, assumed = prepared(path, 3, 3 if tiny else 60, 0.05, 0.03, 24 if tiny else 288)
    gaps = {}
    for name, every in (("as power does", False), ("after every trial", True)):
        a, b = simulate_studies(layout, replace(assumed, every_refit=every), 1).values[0]
        gaps[name] = gap = 100 * (a - b)
        print(
            f"Learning {name}: accuracy {np.mean([a, b]):.2%}, difference {gap.mean():.2f} points "
            f"(SD {gap.std(ddof=1):.2f}) over {len(gap)} groups"
        )
    apart = difference(*gaps.values(), paired=True)
    print(
        f"The differences are {apart.value:.2f} points apart ({apart.low:.2f} to {apart.high:.2f})"
    )


def simulate(folder, tiny):
    """Whole sessions through every role, as `cyborg simulate` runs them, but for their reports."""
    count, groups = 1 if tiny else 200, 4
    drawn = {"blocks": 2, "scenes_per_block": 8, "width_px": 480, "height_px": 360, "faces": 1}
    steps = ["scene", "answer", "rating", {"advice": {"ms": 100}}, "answer"]
    path = protocol(
        folder,
        "bayes",
        stimuli={"draw": drawn},
        blocks={"practice_blocks": 0},
        trial={"steps": steps, "scene_ms": 100},
        machines="none",
        fusion={"rules": ["bayes"]},
        simulation={"effects": {"a": 0.35, "b": -0.15}},
    )
    rig, values = Rig(seats=tuple(Seat(name=name, eeg=None) for name in "ab")), []
    with open_plan(path, rig) as plan:
        for study in range(count):
            sessions = []
            with tempfile.TemporaryDirectory() as home:
                for seed in range(study * groups, (study + 1) * groups):
                    members = seat_members(rig, [f"a{seed}", f"b{seed}"], True, False)
                    info = describe("simulated", "virtual", members, seed, plan.protocol, seed)
                    made = create_session(Path(home) / str(seed), plan, info)
                    VirtualSession(made, operator := Operator()).run()
                    sessions.append(Session(str(seed), made, operator.state))
                values.append(planned(of_sessions(sessions), plan.protocol.analysis.primary).values)
    quick = simulate_studies(*prepared(path, 2, groups, 0.35, 0, auc=0.5), 5 * count)
    for name, found in (("simulate", Studies(np.array(values), True, 16)), ("power", quick)):
        gaps = 100 * (found.values[:, 0] - found.values[:, 1])
        print(
            f"{name}, {len(gaps)} studies of {groups} pairs on 16 trials with advice: power "
            f"{told(found.power(groups))}; {gaps.mean():+.1f} points (SD {gaps.std():.1f})"
        )


def time(folder, tiny):
    path = protocol(folder, "bayes", trial={"steps": ADVICE})
    for trials, count in ((24, 10),) if tiny else ((288, 400), (2880, 400)):
        design = "--participants", 3, "--groups", 12, "--effect", "a=0.05", "--trials", trials
        took = cost.cyborg(
            "power", path, *design, "--studies", count, "--out", folder / "power.csv"
        )
        print(
            f"{count} studies of 12 groups of 3 on {trials} trials with advice, bayes: "
            f"{took.wall_s:.1f} s, {took.cpu_s:.1f} s of CPU, {took.peak_mb:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (null, closed, learning, simulate, time)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--tiny", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.parts or parts:
            parts[name](Path(scratch), given.tiny)
