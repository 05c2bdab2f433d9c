"""One simulated session with every kind of step, from which all that is made is tested."""

import shutil

import pytest

from cyborg.record.messages.seat import SecondResponse
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.study.new_session import virtual_session
from tests.support import write_protocol

ADVICE = {"from": ["teammates", "machine", "group"], "with": ["rating", "decoded"], "ms": 100}
AGAIN = {"answer": {"only_if": "disagree"}}
DESIGN = {
    "stimuli": {"draw": {"blocks": 3, "scenes_per_block": 8}},
    "answers": ["same", "different"],
    "machines": [{"name": "aid", "engine": "table", "votes": "aid.csv"}],
    "trial": {
        "steps": ["fixation", "scene", "answer", "rating", {"advice": ADVICE}, AGAIN, "rating"]
    },
    "conditions": [
        {"name": "between"},
        {
            "name": "before",
            "steps": [
                {"advice": {"from": "machine", "ms": 100}},
                {"scene": {"until": "answer"}},
                "answer",
            ],
        },
        {
            "name": "joint",
            "machines": "none",
            "steps": [
                "scene",
                {"blank": {"ms": 100}},
                "answer",
                {"answer": {"by": "one", "only_if": "disagree"}},
            ],
        },
    ],
    "simulation": {"follows_advice_share": 1},
}


@pytest.fixture(scope="session")
def advised(tmp_path_factory):
    home = tmp_path_factory.mktemp("advised")
    protocol = write_protocol(home, **DESIGN | {"machines": "none", "conditions": [], "trial": {}})
    plain = virtual_session(protocol, None, None, 1, home / "plain", 0, 256)
    votes = (f"{item.image},{int(n % 3 == 0)}\n" for n, item in plain.schedule.items.items())
    (home / "aid.csv").write_text("image,vote\n" + "".join(votes))
    folder = virtual_session(write_protocol(home, **DESIGN), None, None, 3, home / "s", 0, 256)

    def cut_the_power(body, state):
        """Leaves a copy as it was in the middle of a trial's advice."""
        if isinstance(body, SecondResponse) and not (home / "cut").exists():
            shutil.copytree(folder.path, home / "cut")

    run_session(folder, Operator(cut_the_power))
    return SessionFolder.open(folder.path)
