"""What one command costs, with all its processes."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

CYBORG = ("-m", "cyborg")
_LOOK_EVERY_S = 0.02


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(*arguments):
    """Run Python with these arguments, and read its CPU time and resident memory as it goes."""
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile() as output:
        began, cpu_s, peak = time.perf_counter(), {}, 0
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                cpu_s |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            time.sleep(_LOOK_EVERY_S)
        wall_s = time.perf_counter() - began
        if process.returncode:
            output.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{output.read().decode(errors='replace')}")
    return Cost(wall_s, sum(cpu_s.values()), peak / 1e6)


def cyborg(*arguments):
    return measure(*CYBORG, *arguments)
