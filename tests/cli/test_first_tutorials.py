"""The commands of the README and of the first two tutorials, as their readers type them."""

import re
import shlex
from pathlib import Path

import pytest
import yaml

from tests.own_pictures import fruit
from tests.real.lab import MONITOR, Lab
from tests.support import QUICK, cyborg, merged, read_tsv, read_until, start, write_yaml

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
USED = ("init", "preview", "simulate", "analyse")


def commands(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    lines = re.findall(r"(?m)^(?:    uv run )?cyborg (\w+.*)$", text)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorials/first-look.md"])
def test_colour_pictures_are_previewed_rehearsed_and_analysed_in_their_own_words(tmp_path, page):
    fruit(tmp_path / "fruit", 40)
    here, said = tmp_path, ""
    for words in (words for words in commands(page) if words[0] in USED):
        if words[0] == "preview":
            with start(*words, cwd=here) as preview:
                read_until(preview, "It follows each save")
                preview.terminate()
            protocol = tmp_path / "study/protocol.yaml"
            off = r"(?m)^# (conditions:|  - \{name|analysis:|  primary)"
            protocol.write_text(re.sub(off, r"\1", protocol.read_text()))
        elif words[0] == "init":
            assert "20 ripe and 20 unripe" in cyborg(*words, cwd=here)
        else:
            said += cyborg(*words, cwd=here)
        here = tmp_path if page == "README.md" else tmp_path / "study"
    assert re.search(r"in the condition long and .* in short, a difference", said)
    report = (tmp_path / "study/results/report.html").read_text(encoding="utf-8")
    shown = re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", report)
    assert "unripe" in shown
    assert (
        re.findall(r"(?i).{0,40}\b(?:present|absent|targets?|faces?)\b.{0,40}", said + shown) == []
    )


@pytest.mark.usefixtures("x_display")
def test_a_first_real_session(tmp_path):
    init, doctor, streams, check, run, replay = commands("docs/tutorials/first-session.md")[:6]
    cyborg(*init, cwd=tmp_path)
    home = tmp_path / "study"
    protocol = yaml.safe_load((home / "protocol.yaml").read_text())
    brief = {"blocks": QUICK["blocks"] | {"names": ["1"], "trials": 2}, "rating": QUICK["rating"]}
    write_yaml(home / "protocol.yaml", merged(protocol, brief))
    with Lab(home, hz=60) as lab:
        desk, rig = lab.desk(), yaml.safe_load((home / "rig.yaml").read_text())
        rig["seats"][0] |= {"monitor": MONITOR, "eeg": lab.amplifier()}
        write_yaml(home / "rig.yaml", rig)
        examined = lab.cyborg(*doctor, "--seconds", 30)
        examined.says("cyborg-doctor-")
        assert "BioSemi" in lab.cyborg(*streams).ends()
        assert "No faults found" in lab.cyborg(*check, desk=desk).ends()
        lab.person(desk)
        session = lab.cyborg(*run, desk=desk)
        session.start()
        session.ends()
    assert [row["data"] for row in read_tsv(home / "sessions/first/trials.tsv")] == ["pilot"] * 4
    cyborg(*replay, cwd=home)
