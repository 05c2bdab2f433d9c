"""How soon a form's next item follows the key, and whether forms slow the trials after them.

    python benchmarks/forms.py [--seats 10] [--items 20] [--trials 20] [--windows]

A simulated person answers a fixed time after an item has appeared. So what is left between two of
their answers is the way from the key to the disk, and back to the screen.
"""

import argparse
import tempfile
from itertools import pairwise

import numpy as np
from advice import live, protocol

from cyborg.record.messages.seat import FormAnswer
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.rows import trial_rows

READING_MS = 300


def with_forms(items):
    item = {"text": "How far did you trust the others?", "scale": list("1234567")}
    return {
        "forms": {"trust": [item | {"id": f"item{number}"} for number in range(items)]},
        "session": [{"form": "trust"}, "instructions", "blocks", {"form": "trust"}],
    }


def page_delays_ms(record):
    answers = [each.body for each in record.envelopes if isinstance(each.body, FormAnswer)]
    answers.sort(key=lambda answer: (answer.seat, answer.time))
    return [1e3 * (b.time - a.time) - READING_MS for a, b in pairwise(answers) if b.item > a.item]


def spread(values):
    return "median {:.1f} ms, most {:.1f} ms".format(*np.percentile(values, [50, 100]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (("--seats", 10), ("--items", 20), ("--trials", 20)):
        parser.add_argument(option, type=int, default=default)
    parser.add_argument("--windows", action="store_true")
    arguments = parser.parse_args()
    plain = protocol(arguments.trials) | {"trial": {}, "machines": "none"}
    plain["simulation"]["reading_ms"] = READING_MS
    for name, settings in {"Without": plain, "With": plain | with_forms(arguments.items)}.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = live(settings, arguments.seats, arguments.windows, scratch)
            record = RecordedSession(folder)
            latencies = [row["latency_ms"] for row in trial_rows(folder, record, record.closed())]
            print(f"{name} forms, from an epoch's end to its confidence: {spread(latencies)}")
    print(f"From the key to the next item: {spread(page_delays_ms(record))}")
