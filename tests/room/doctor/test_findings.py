"""What the doctor makes of figures that this PC cannot give, and what a report may hold."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyborg.room.doctor import clock, disk
from cyborg.room.doctor.mouse import judge_buttons, judge_wheel
from cyborg.room.doctor.report import Scrubber
from cyborg.room.doctor.window import judge_refresh

SCRUBBER = Scrubber(["j.müller", "EEG-PC-7", ""])


@pytest.mark.parametrize(
    ("finding", "level", "said"),
    [
        (judge_wheel([0.25] * 12, [-1, -2]), "ok", "one step"),
        (judge_wheel([-1] * 3, [1] * 3), "warning", "natural scrolling"),
        (judge_wheel([0.1, 0.9, 4.2], [-0.1, -3]), "warning", "+5.2 and -3.1 steps"),
        (judge_wheel([1], []), "untried", "again"),
        (judge_buttons(["right"], ["left"]), "warning", "primary"),
        (judge_buttons(["left"], []), "untried", "again"),
        (judge_refresh(59.94, [0.0160, 0.0174] * 60), "ok", "59.94 Hz"),
        (judge_refresh(144, [0.0069, 0.0139, 0.0002]), "warning", "2 of 3"),
        (disk.judge_room(1.0), "failed", "make room"),
        (disk.judge_syncs([0.01] * 19 + [0.3]), "warning", "SSD"),
        (disk.judge_syncs([0.7] * 20), "failed", "SSD"),
        (next(clock.judge(0.0156, False, [0.001])), "failed", "too coarse"),
        (next(clock.judge(1e-7, True, [0.001])), "failed", "backwards"),
        (list(clock.judge(1e-7, False, [0.0156] * 9))[1], "warning", "15.6 ms"),
    ],
)
def test_each_finding_has_its_level_and_remedy(finding, level, said):
    assert finding.level == level and said in finding.text


@pytest.mark.parametrize(
    ("error", "kept"),
    [
        (
            r"PermissionError: [WinError 5] Access is denied: 'C:\\Users\\Ann O Neil\\a b.txt'",
            "PermissionError: [WinError 5] Access is denied: [removed]",
        ),
        (
            r"D:\Ann Smith\my models\a.dat: this model is missing; copy it",
            "[removed]: this model is missing; copy it",
        ),
        (r"cannot load \\server\Ann Smith\gl.dll just now", "cannot load [removed]"),
        ("no /home/ann/notes: Smith/x here", "no [removed]"),
        ('Cannot connect to "annsbox"', "Cannot connect to [removed]"),
        ("(MÜLLER) at EEG-PC-7 is j.müller", "[removed] at [removed] is [removed]"),
        ("eeg refused eeg_user", "[removed] refused [removed]_user"),
        (
            "192.0.2.7:80 fe80::1 00:1b:44:11:3a:b7 a@b.org pc.uni.example",
            " ".join(["[removed]"] * 5),
        ),
        ("ModuleNotFoundError: No module named 'dlib'", None),
        ("it measures 30.5 Hz, outside 48-365 Hz; pass --rehearsal (0x1F), don't wait", None),
    ],
)
def test_an_error_keeps_its_sense_and_loses_names_paths_and_addresses(error, kept):
    assert SCRUBBER.error(error) == (kept or error)


@given(
    st.lists(st.text(" '\"-.é()", max_size=3), min_size=3, max_size=3),
    st.sampled_from(["/", "C:\\", "\\\\", "~/"]),
    st.sampled_from(["{}", "{!r}", "{}: it is missing", "no {} (twice)\n{}"]),
)
def test_no_part_of_a_path_stays_whatever_it_is_called(odd, root, sentence):
    path = root + root[-1].join(f"Ann{each}Smith" for each in odd)
    scrubbed = SCRUBBER.error(sentence.format(path, path))
    assert "Ann" not in scrubbed and "Smith" not in scrubbed


def test_a_figure_keeps_its_version_and_loses_the_names():
    figures = {"gl": ["4.6.0 - Build 27.20.100.8681", 1.5], "platform": "Linux-6.1-eeg-pc-7"}
    assert SCRUBBER.figure(figures) == figures | {"platform": "Linux-6.1-[removed]"}
