"""Runs the tests that depend on the system again, on a Windows Python under Wine."""

import pytest

from tests.windows.build import lacking, place
from tests.windows.wine import fresh_pc

LIVE = "tests/room/supervisor/test_live.py"
PARTS = {
    "files": [
        "tests/windows/test_native.py",
        "tests/room/timing/test_rig_file.py",
        "tests/storage/test_xdf.py",
        "tests/util/inputs/test_as_people_save.py",
        "tests/util/inputs/test_fuzz.py::test_images",
    ],
    "processes and signals": [
        "tests/runtime/test_processes.py",
        f"{LIVE}::test_no_role_outlives_the_command_and_the_recordings_are_whole[True]",
    ],
    "command line": ["tests/cli/test_commands.py", "-k", "not test_a_new_study"],  # 288 scenes
    "live session": ["tests/cli/test_terminal.py"],
}


@pytest.fixture(scope="module")
def wine():
    if reason := lacking():
        pytest.skip(reason)
    with fresh_pc(place()) as wine:
        yield wine


def passes(wine, *tests):
    options = "-n", "0", "-q", "--tb=short", "-p", "no:cacheprovider", "-m", "not posix"
    return " passed" in wine.run(wine.python, "-m", "pytest", *options, *tests)


@pytest.mark.parametrize("part", PARTS)
def test_windows_passes_the_tests_of(wine, part):
    assert passes(wine, *PARTS[part])


def test_windows_passes_the_tests_of_lsl(wine, network):
    assert passes(wine, "tests/runtime/streams/test_lsl.py")


def test_windows_tells_the_pad_from_the_arrows_and_refuses_the_shift_keys(x_display):
    if reason := lacking():
        pytest.skip(reason)
    with fresh_pc(place(), x_display) as wine:
        printed = wine.run(wine.python, "-m", "tests.windows.pressed_keys")
    assert "a: the key lshift cannot be used" in printed
    assert '[1.0, "num_2", "down", "f"]' in printed
