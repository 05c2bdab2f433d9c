"""What only Windows does. These are collected on Windows, and so under Wine."""

import ctypes
import subprocess
import sys
import threading

import pytest
import win32security as security

from cyborg.runtime.processes import full_power
from cyborg.util.errors import InputError
from cyborg.util.files import access_list
from cyborg.util.files.drafts import result_file, write_beside, write_whole
from cyborg.util.files.private import secure

DACL = security.DACL_SECURITY_INFORMATION


def allowed(folder):
    found = security.GetNamedSecurityInfo(str(folder), security.SE_FILE_OBJECT, DACL)
    entries = found.GetSecurityDescriptorDacl()
    sids = [entries.GetAce(index)[2] for index in range(entries.GetAceCount())]
    return {security.ConvertSidToStringSid(sid) for sid in sids}


def test_a_folder_is_granted_by_identifier_whatever_the_user_is_called(tmp_path, monkeypatch):
    everyone, system, administrators = "S-1-1-0", "S-1-5-18", "S-1-5-32-544"
    for name in ("USERNAME", "USER", "LOGNAME", "COMPUTERNAME"):
        monkeypatch.setenv(name, "EEG")
    (folder := tmp_path / "s").mkdir()
    assert everyone in allowed(folder)
    secure(folder)
    assert {access_list.user_sid()} == allowed(folder) - {system, administrators}
    (folder / "later").write_text("still ours")


def test_a_list_that_shuts_the_user_out_is_taken_back(tmp_path, monkeypatch, caplog):
    def refuse(folder):
        raise PermissionError(13, "Access is denied")

    # Wine enforces no list, so the refusal that a network share would give is made here.
    monkeypatch.setattr(access_list, "_try_out", refuse)
    (folder := tmp_path / "s").mkdir()
    before = allowed(folder)
    secure(folder)
    assert allowed(folder) == before
    assert "cannot be kept from other users (Access is denied)" in caplog.text


def test_a_file_that_is_open_for_a_moment_is_replaced_all_the_same(tmp_path):
    (path := tmp_path / "session.json").write_bytes(b"old")
    threading.Timer(0.2, path.open("rb").close).start()
    write_whole(path, b"new")
    assert path.read_bytes() == b"new"


def test_a_table_that_another_program_holds_is_written_beside_it(tmp_path):
    (path := tmp_path / "trials.tsv").write_bytes(b"old")
    with path.open("rb"):
        assert write_beside(path, b"new").read_bytes() == b"new"
        held = pytest.raises(InputError, match=r"the result is in .*trials-newer-newer\.tsv")
        with held, result_file(path, lambda _: True) as draft:
            draft.write_bytes(b"newest")
    assert sorted(file.read_bytes() for file in tmp_path.iterdir()) == [b"new", b"newest", b"old"]


def test_the_pc_and_its_screens_are_kept_awake_for_the_time_being():
    system_and_display = 0x1 | 0x2

    def wishes():
        ask = ctypes.windll.kernel32.SetThreadExecutionState
        before = ask(ctypes.c_ulong(0x80000000))
        return before & system_and_display

    wishes()
    with full_power():
        assert wishes() == system_and_display
    with full_power():
        pass
    assert wishes() == 0


def in_a_console(code):
    """Return what Python prints that has a console of its own, as its input."""
    attach = """
import ctypes, win32console, win32file
keys = win32file.CreateFile("CONIN$", 0xC0000000, 3, None, 3, 0, None).Detach()
ctypes.windll.kernel32.SetStdHandle(win32console.STD_INPUT_HANDLE, ctypes.c_void_p(keys))
console = win32console.GetStdHandle(win32console.STD_INPUT_HANDLE)
"""
    command = [sys.executable, "-c", attach + code]
    flags = subprocess.CREATE_NO_WINDOW
    return subprocess.check_output(command, creationflags=flags, text=True, timeout=120).split()


def test_a_click_selects_nothing_during_a_session_and_does_again_afterwards():
    code = """
from cyborg.cli.terminal.undisturbed import undisturbed
QUICK_EDIT, EXTENDED = 0x40, 0x80
console.SetConsoleMode(console.GetConsoleMode() | QUICK_EDIT | EXTENDED)
with undisturbed():
    print(bool(console.GetConsoleMode() & QUICK_EDIT))
print(bool(console.GetConsoleMode() & QUICK_EDIT))
"""
    assert in_a_console(code) == ["False", "True"]


@pytest.mark.parametrize("event", ["CTRL_C_EVENT", "CTRL_BREAK_EVENT", "CTRL_CLOSE_EVENT"])
def test_a_command_winds_up_before_its_console_ends_it(event):
    # Windows delivers a console's event by running CtrlRoutine in a new thread.
    code = f"""
import ctypes, os, threading, time, win32api, win32con
from cyborg.cli.terminal.interrupts import on_interrupt
win32api.SetConsoleCtrlHandler(None, False)
told = []
with on_interrupt(lambda: told.append(True)):
    routine = ctypes.windll.kernelbase.CtrlRoutine
    ctypes.windll.kernel32.CreateThread(None, 0, routine, win32con.{event}, 0, None)
    while not told:
        time.sleep(0.01)
    time.sleep(0.3)
    print("wound-up", flush=True)
    os._exit(0)
"""
    assert in_a_console(code) == ["wound-up"]
