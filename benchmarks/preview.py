"""How soon the preview shows a study, and each save, in Chromium.

    python benchmarks/preview.py [--tiny]

A time ends once every picture of the page has loaded. Drawn scenes and made-up photos.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

CYBORG = [sys.executable, "-m", "cyborg"]
LOADED = """words => [...document.images].some(image => image.alt.includes(words))
    && [...document.images].every(image => image.complete && image.naturalWidth)"""


def photos(folder, count):
    rng = np.random.default_rng(0)
    for number in range(count):
        path = folder / ("ripe", "unripe")[number % 2] / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (30, 40, 3), np.uint8)).resize((800, 600)).save(path)


def measure(name, page, protocol, saves):
    environment = {key: value for key, value in os.environ.items() if key != "DISPLAY"}
    began = time.perf_counter()
    command = [*CYBORG, "preview", protocol]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
            page.wait_for_function(LOADED, arg="", polling=10)
            first_s, text, times = time.perf_counter() - began, protocol.read_text(), []
            for number in range(saves):
                time.sleep(0.3)
                began, words = time.perf_counter(), f"Question {number}?"
                protocol.write_text(f"{text}\ntexts: {{response: '{words}'}}\n")
                page.wait_for_function(LOADED, arg=words, polling=10)
                times.append(time.perf_counter() - began)
        finally:
            server.terminate()
    saved = (
        f"; a save: median {statistics.median(times):.2f} s, most {max(times):.2f} s"
        if times
        else ""
    )
    print(f"{name}: first screens {first_s:.2f} s{saved}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="Only show that this runs.")
    tiny = parser.parse_args().tiny
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, home = browser.new_page(), Path(scratch)
        for name in () if tiny else ("advice", "dyads", "matching", "neurofeedback"):
            command = [*CYBORG, "init", home / name, "--template", name]
            subprocess.run(command, check=True, capture_output=True)
            measure(f"The template {name}", page, home / name / "protocol.yaml", 0)
        for count in (12,) if tiny else (200, 288, 2880):
            photos(folder := home / f"photos{count}", count)
            began, command = (
                time.perf_counter(),
                [*CYBORG, "init", f"study{count}", "--stimuli", folder],
            )
            subprocess.run(command, cwd=home, check=True, capture_output=True)
            name = f"{count} photos, after {time.perf_counter() - began:.1f} s of init"
            measure(name, page, home / f"study{count}/protocol.yaml", 2 if tiny else 10)


if __name__ == "__main__":
    main()
