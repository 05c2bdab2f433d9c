import functools
import os
import secrets
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

import cyborg.cli  # noqa: F401 (limits BLAS to one thread before numpy loads)
from cyborg.runtime.processes import yield_the_processor

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


# Tests that wait on real time leave the processor half idle, so they run in two lanes of their own,
# each on one worker. The first lane has those that judge timing or share the screen and LSL's
# default session, and keeps its priority. All the rest is dealt out file by file, at the lowest.
LANES = {
    "timed": {"test_live", "test_several_pcs", "test_play", "test_lsl"},
    "waiting": {"test_faults", "test_terminal", "test_under_wine"},
}
TIMED_FIXTURES = {"network", "x_display", "browser"}
NICENESS = {"timed": 0, "waiting": 15, None: 19}

# These are slow as well: they run whole commands or large models, or read the real data.
SLOW_FILES = {
    "analysis": {"test_vote_tables", "test_sessions", "test_findings"},
    "exchange": {"test_api", "test_decode", "test_export", "test_import"},
    "plugins": {"test_example", "test_failures"},
    "replay": {"test_replay"},
    "study": {"test_learning", "test_withdraw"},
    "supervisor": {"test_resume"},
    "timing": {"test_timing"},
    "vision": {"test_command", "test_sface_sessions"},
}


def lane_of(item):
    if TIMED_FIXTURES & set(item.fixturenames):
        return "timed"
    if item.get_closest_marker("waits"):
        return "waiting"
    return next((lane for lane, files in LANES.items() if item.path.stem in files), None)


def is_slow(item):
    listed = item.path.stem in SLOW_FILES.get(item.path.parent.name, ())
    return listed or lane_of(item) or "shared_data" in item.fixturenames


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: NICENESS[lane_of(item)])  # a worker cannot regain its priority
    for item in items:
        file = f"{item.path.parent.name}-{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(lane_of(item) or file))
        if is_slow(item):
            item.add_marker(pytest.mark.slow)
        if {"x_display", "browser"} & set(item.fixturenames):
            item.add_marker(pytest.mark.posix)


def pytest_runtest_setup(item):
    if hasattr(item.config, "workerinput") and (niceness := NICENESS[lane_of(item)]):
        step_back(niceness)


@functools.cache
def step_back(niceness):
    yield_the_processor(niceness)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data is not at ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def real_eeg(shared_data, tmp_path_factory):
    """A file for tests/real/sender.py, with PhysioNet's EEG of a person whose eyes are shut."""
    import mne
    import numpy as np

    file = shared_data / "eeg-background/S001R02.edf"
    raw = mne.io.read_raw_edf(file, preload=True, verbose="error").crop(0, 40)
    names = (name.strip(".").lower() for name in raw.ch_names)
    microvolts = raw.resample(1000, verbose="error").get_data(units="uV").astype("float32")
    path = tmp_path_factory.mktemp("eeg") / "real.npz"
    np.savez(path, **dict(zip(names, microvolts, strict=True)))
    return path


@pytest.fixture(scope="session")
def sface_models():
    """A folder with YuNet and SFace."""
    from tests.sface_models import FOLDER, lacking

    if reason := lacking():
        pytest.skip(reason)
    return FOLDER


@pytest.fixture
def file_server(monkeypatch):
    """Serves its `files` on this PC, lists what it was `asked`, and breaks off the one to `cut`."""
    with HTTPServer(("127.0.0.1", 0), FileHandler) as server:
        server.files, server.asked, server.cut = {}, [], None
        server.url = f"http://127.0.0.1:{server.server_port}/files"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


class FileHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/files/")
        self.server.asked.append(name)
        if name not in self.server.files:
            self.send_error(404)
            return
        data = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data[:100] if name == self.server.cut else data)

    def log_message(self, *_):
        pass


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure: everything that a test needs is installed there."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def x_display():
    """A virtual screen of its own."""
    for program in ("Xvfb", "xdotool"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture(scope="session")
def network():
    """LSL, confined to this PC."""
    from cyborg.runtime.streams.network import Network

    return Network()


@pytest.fixture
def biosemi_app(network):
    """Starts streams as the app makes them: one stamp a chunk. Clearing `running` quits one."""
    import pylsl

    from cyborg.protocol.rig import Eeg
    from cyborg.protocol.simulation import Simulation
    from cyborg.runtime.streams.network import now
    from cyborg.simulation.amplifier import Amplifier

    over, threads = threading.Event(), []

    def serve(app, amplifier):
        outlet, labels = None, list(amplifier.description.labels)
        while not over.wait(0.013):
            chunk = amplifier.until(now())
            if not app.running.is_set():
                outlet = None
            elif outlet is None:
                info = pylsl.StreamInfo(
                    "BioSemi", "EEG", len(labels), 2048, "float32", app.source_id
                )
                info.set_channel_labels(labels)
                outlet = network.outlet(info, 30)
            elif chunk:
                outlet.push_chunk(chunk.samples, float(chunk.stamps[-1]))

    def launch(**eeg):
        app = SimpleNamespace(source_id=secrets.token_hex(4), running=threading.Event())
        app.running.set()
        amplifier = Amplifier({"a": Eeg(**eeg)}, Simulation(), seed=0)
        threads.append(threading.Thread(target=serve, args=(app, amplifier)))
        threads[-1].start()
        return app

    yield launch
    over.set()
    for thread in threads:
        thread.join()
