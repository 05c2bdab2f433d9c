"""Each benchmark, on an input so small that its figures mean nothing but that it still runs."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cyborg.stimuli.drawn import draw_set
from cyborg.vision.cache import FOLDER_VARIABLE
from tests.support import write_protocol

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
NUMBER = r"[-+]?\d+(\.\d+)?"
SMALL = {"size_px": (480, 360), "faces": 1}


def run(name, *arguments, cwd, judges_time=False):
    """One that `judges_time` exits with 1 on a busy machine, after it has printed everything."""
    command = [sys.executable, BENCHMARKS / f"{name}.py", *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(command, cwd=cwd, text=True, **pipes)
    try:
        output, _ = process.communicate(timeout=400)
    finally:
        process.kill()
    assert process.returncode in (0, int(judges_time)) and "Traceback" not in output, output
    return output


def prints(output, *lines):
    """In each of the lines, # stands for a number and ... for anything."""
    for line in lines:
        pattern = re.escape(line).replace(r"\#", NUMBER).replace(r"\.\.\.", ".*")
        assert re.search(pattern.replace(r"\ ", " +"), output), f"no {line!r} in:\n{output}"


def test_every_benchmark_has_a_tiny_run_or_is_used_by_one():
    sources = {file.stem: file.read_text(encoding="utf-8") for file in BENCHMARKS.glob("*.py")}
    tried = [name for name in sources if f"test_{name}" in globals()]
    for name in tried:  # which grows
        used = re.findall(r'(?m)^(?:import|from) (\w+)|with_name\("(\w+)\.py', sources[name])
        tried += {"".join(each) for each in used} & (sources.keys() - set(tried))
    assert set(tried) == sources.keys()


@pytest.mark.slow
@pytest.mark.waits
@pytest.mark.parametrize("options", [(), ("--feedback",)])
def test_advice(tmp_path, options):
    output = run("advice", "--seats", 2, "--trials", 2, *options, cwd=tmp_path)
    prints(output, "2 seats, 2 trials, to the slowest screen: median # ms, most # ms")


@pytest.mark.slow
@pytest.mark.waits
def test_forms(tmp_path):
    output = run("forms", "--seats", 1, "--trials", 2, "--items", 2, cwd=tmp_path)
    prints(output, "With forms, ...: median # ms", "From the key to the next item: median # ms")


@pytest.mark.slow
def test_analysis(tmp_path):
    prints(
        run("analysis", "--tiny", "--simulate", "sessions", cwd=tmp_path),
        "rule bci: # ms",
        "lists only: # s, the same results",
        "A vote table of # people and # trials: # s",
        "The first session: # s, # s of CPU, # MB",
    )


@pytest.mark.slow
def test_rehearsal(tmp_path):
    output = run("rehearsal", "--tiny", "--against", sys.executable, cwd=tmp_path)
    prints(output, "tiny at 128 Hz: # s; the other # s, #x")


@pytest.mark.slow
def test_commands(tmp_path):
    names = ("--help", "draw", "import", "build", "check", "vision", "decode", "simulate", "train")
    prints(
        run("commands", "--tiny", cwd=tmp_path),
        *(f"| `{name}` |...| # | # | # |" for name in names),
    )


@pytest.mark.slow
def test_power(tmp_path):
    prints(
        run("power", "--tiny", cwd=tmp_path),
        "bayes, within, # trials, advice: #% / #%",
        "# people: power #% (#% to #%), closed form #%",
        "Learning after every trial: accuracy #%",
        "simulate, # studies...: power #%",
        "bayes: # s, # s of CPU, # MB",
    )


@pytest.mark.slow
def test_findings(tmp_path, shared_data):
    prints(
        run("findings", "--tiny", "--shared", shared_data.parent, cwd=tmp_path),
        "Five who guess, 25% targets, group: #% of 2; with an effect #%",
        "24 groups, matching: ..., planned: #% of 2",
        "4 people, eeg: #% cover # points",
        "real EEG with muscle, muscle: #% of 1",
    )


def test_crowds(tmp_path, shared_data):
    output = run("crowds", "--shared", shared_data.parent, "--seeds", 1, cwd=tmp_path)
    prints(output, "Real votes, seed 0: # points", "ratings informative: # (SD #)")


@pytest.mark.slow
def test_reference(tmp_path, shared_data):
    printed = run("reference", "--shared", shared_data.parent, "--tiny", cwd=tmp_path)
    prints(printed, "the ear # # #", "FCz # # #")


@pytest.mark.slow
def test_decoding(tmp_path, shared_data):
    options = "--shared", shared_data.parent, "--people", 1, "--effects", "evoked"
    methods = ("default", "paper")
    prints(
        run("decoding", *options, cwd=tmp_path),
        "with the others' prior #;",
        *(f"{method} # # # #" for method in methods),
    )


@pytest.mark.slow
def test_exchange(tmp_path):
    jobs = ("import bdf", "import xdf", "export", "pyxdf + MNE-BIDS")
    output = run("exchange", "--tiny", cwd=tmp_path)
    prints(output, *(f"| {job} | # | # | # |" for job in jobs), "export is # times as fast")


@pytest.mark.slow
@pytest.mark.waits
def test_kills(tmp_path):
    output = run("kills", "--kills", 1, "--trials", 6, cwd=tmp_path, judges_time=True)
    prints(output, "kills: 1", "closed trials: #", "sessions with a fault: #")


@pytest.mark.slow
@pytest.mark.waits
def test_latency(tmp_path):
    prints(
        run("latency", "--tiny", cwd=tmp_path),
        "cyborg, to the confidence: median # ms",
        "mne-lsl, to the epoch: median # ms",
        "vote to provisional decision, LSL included: median # ms",
        "last input to final decision, LSL included: median # ms",
        "Refit on 288 trials: # s",
    )


@pytest.mark.slow
@pytest.mark.waits
def test_live_session(tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    protocol = write_protocol(tmp_path, stimuli={"draw": {"scenes_per_block": 6}})
    options = "--seats", 1, "--out", "session"
    prints(
        run("live_session", protocol, *options, cwd=tmp_path, judges_time=True),
        "messages: # recorded",
        "trials: 6 closed",
        "| all but the simulated amplifiers | # | # |",
    )


@pytest.mark.slow
def test_real_trials(tmp_path, shared_data):
    prints(
        run("real_trials", "--shared", shared_data.parent, "--tiny", cwd=tmp_path),
        "shrunk_xdawn, our window and band # # #",
        "uci: # (# to #) over ...; slope #; Brier with shuffled labels #",
    )


@pytest.mark.slow
def test_replay(tmp_path):
    draw_set(tmp_path / "set", blocks=1, scenes_per_block=20, seed=0, **SMALL)
    output = run("replay", write_protocol(tmp_path), "--stimuli", "set", cwd=tmp_path)
    commands = ("replay", "replay --pixels")
    prints(output, *(f"| {n} | # | # | {c} | # | #x | # | # |" for n in (20, 4) for c in commands))


@pytest.mark.slow
def test_vision(tmp_path, sface_models, monkeypatch):
    shutil.copytree(sface_models, tmp_path / "cache/models")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "cache"))
    for blocks in (1, 2):  # only tuning needs a second target
        draw_set(tmp_path / f"set{blocks}", blocks=blocks, scenes_per_block=8, seed=0, **SMALL)
    parts = "--parts", "speed", "accuracy", "rarity"
    prints(
        run("vision", "set1", *parts, "--without-peer", "--repeats", 1, cwd=tmp_path),
        "| default | # ms | # ms | #x | #x | # MB |",
        "| 50 faces (1000x500) | # ms, # faces |",
        "| sface | # ms | # ms | #x | #x | # MB |",
        "| default | 8 folds | #%",
        "| sface | live | #%",
        "| sface | 5% | as shipped | # |",
    )
    options = "--engines", "default", "--parts"
    prints(run("vision", "set1", *options, "robustness", cwd=tmp_path), "| coloured | default | #%")
    prints(run("vision", "set2", *options, "tuning", cwd=tmp_path), "| 2 | as shipped |...| #%")


@pytest.mark.slow
def test_preview(tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    prints(
        run("preview", "--tiny", cwd=tmp_path), "12 photos...first screens # s; a save: median # s"
    )
