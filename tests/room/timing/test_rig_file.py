"""Lags go into a rig as people write one, and nothing else changes."""

import pytest

from cyborg.protocol.loading import load
from cyborg.protocol.reference import config_folder
from cyborg.protocol.rig import Rig
from cyborg.room.timing.rig_file import store, with_lags
from cyborg.util.errors import InputError

LAGS = {"monitor": 23.4, "eeg": -1.0}
SHARED = """seats:
  - name: a
    monitor: &same {width_cm: 40}  # both
    eeg: &amplifier
      source_id: one
  - name: b
    monitor: *same
    eeg:
      <<: *amplifier
      source_id: two
"""


def stored(folder, content, seat="a"):
    (file := folder / "rig.yaml").write_bytes(content)
    before = load(Rig, file).model_dump()
    store(file, with_lags(file, seat, LAGS))
    for each in (each for each in before["seats"] if each["name"] == seat):
        for section, lag_ms in LAGS.items():
            each[section]["lag_ms"] = lag_ms
    assert load(Rig, file).model_dump() == before
    return file.read_bytes()


@pytest.mark.parametrize(
    ("rig", "seat"), [("one-seat", "seat1"), *(("biosemi", f"seat{n}") for n in (1, 2, 3))]
)
def test_the_shipped_rig_only_gains_the_lags(tmp_path, rig, seat):
    before = (config_folder() / f"{rig}.yaml").read_bytes()
    after = stored(tmp_path, before, seat)
    assert stored(tmp_path, after, seat) == after
    for added in (
        b", lag_ms: 23.4",
        b", lag_ms: -1",
        b"\n      lag_ms: 23.4",
        b"\n      lag_ms: -1",
    ):
        after = after.replace(added, b"")
    assert after == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "seats:\n- name: a  # é\n  eeg: {}  # bare\n# end",
            "seats:\n- name: a  # é\n  eeg: {lag_ms: -1}  # bare\n  monitor: {lag_ms: 23.4}\n# end",
        ),
        (
            "seats:\n- Monitor:  # é\n  name: a\n  EEG:\n    Lag_ms: '5'   # old\n",
            "seats:\n- Monitor: {lag_ms: 23.4}  # é\n  name: a\n  EEG:\n    Lag_ms: -1   # old\n",
        ),
        (
            "seats:\n- name: a\n  eeg:\n    eyes:\n    - EX3",
            "seats:\n- name: a\n  eeg:\n    eyes:\n    - EX3\n    lag_ms: -1\n"
            "  monitor: {lag_ms: 23.4}",
        ),
        (
            '{"seats": [{"name": "a", "eeg": {"box": 1,}}]}',
            '{"seats": [{"name": "a", "eeg": {"box": 1, lag_ms: -1,}, monitor: {lag_ms: 23.4}}]}',
        ),
    ],
)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_any_layout_encoding_and_line_end_is_kept(tmp_path, before, after, encoding, newline):
    before, after = (text.replace("\n", newline).encode(encoding) for text in (before, after))
    assert stored(tmp_path, before) == after


@pytest.mark.parametrize("seat", ["a", "b"])
def test_a_seat_that_shares_settings_by_an_anchor_keeps_its_own_lags(tmp_path, seat):
    assert b"# both" in stored(tmp_path, SHARED.encode(), seat)


def test_what_would_change_another_setting_or_not_load_is_refused(tmp_path):
    merged = "seats:\n- &a {name: a, monitor: {width_cm: 40}, eeg: none}\n- {<<: *a, name: b}\n"
    (file := tmp_path / "rig.yaml").write_text(merged)
    with pytest.raises(InputError, match="write that seat out in full"):
        with_lags(file, "b", {"monitor": 5})
    with pytest.raises(InputError, match="at most 500"):
        with_lags(file, "a", {"monitor": 501})


@pytest.mark.posix
def test_the_file_keeps_its_permissions_and_its_link(tmp_path):
    (file := tmp_path / "rig.yaml").write_text("old")
    file.chmod(0o664)
    mode = file.stat().st_mode
    (link := tmp_path / "link.yaml").symlink_to(file)
    store(link, b"new")
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode) == (True, "new", mode)
