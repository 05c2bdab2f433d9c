"""Keeps a folder from other users on Windows, which has access lists and no modes."""

import logging
import secrets
from contextlib import closing
from pathlib import Path
from typing import Any

import pywintypes
import win32api
import win32con
import win32file
import win32security as security

_LIST = security.DACL_SECURITY_INFORMATION


def restrict(folder: Path) -> None:
    """Let only this user, the system and its administrators into a folder and all that it holds.

    Where that cannot be done, as on a FAT drive, or would shut this user out, as on a share that
    knows them by another account, the folder stays as it was and a warning says so.
    """
    try:
        # A handle keeps the right to put the old list back, whatever the new one says.
        with closing(_handle(folder)) as handle:
            before = security.GetSecurityInfo(handle, security.SE_FILE_OBJECT, _LIST)
            try:
                _apply(handle, _only(user_sid()))
                _try_out(folder)
            except (OSError, pywintypes.error):
                _apply(handle, before)
                raise
    except (OSError, pywintypes.error) as error:
        logging.getLogger(__name__).warning(
            "%s cannot be kept from other users (%s); a local NTFS disk allows that.",
            folder,
            error.strerror,
        )


def user_sid() -> str:
    """Return this user's security identifier. A name will not do: it can be the PC's as well."""
    token = security.OpenProcessToken(win32api.GetCurrentProcess(), win32con.TOKEN_QUERY)
    sid, _ = security.GetTokenInformation(token, security.TokenUser)
    return str(security.ConvertSidToStringSid(sid))


def _handle(folder: Path) -> Any:
    rights = win32con.READ_CONTROL | win32con.WRITE_DAC
    shared = win32con.FILE_SHARE_READ | win32con.FILE_SHARE_WRITE
    of_a_folder = win32con.FILE_FLAG_BACKUP_SEMANTICS
    return win32file.CreateFile(
        str(folder), rights, shared, None, win32con.OPEN_EXISTING, of_a_folder, None
    )


def _only(sid: str) -> Any:
    """In SDDL: inherit nothing (P), allow (A) all (FA), and pass that on to the contents (OICI)."""
    entries = "".join(f"(A;OICI;FA;;;{who})" for who in (sid, "SY", "BA"))
    return security.ConvertStringSecurityDescriptorToSecurityDescriptor(
        f"D:P{entries}", security.SDDL_REVISION_1
    )


def _apply(handle: Any, descriptor: Any) -> None:
    control, _ = descriptor.GetSecurityDescriptorControl()
    inheritance = (
        security.PROTECTED_DACL_SECURITY_INFORMATION
        if control & security.SE_DACL_PROTECTED
        else security.UNPROTECTED_DACL_SECURITY_INFORMATION
    )
    entries = descriptor.GetSecurityDescriptorDacl()
    security.SetSecurityInfo(
        handle, security.SE_FILE_OBJECT, _LIST | inheritance, None, None, entries, None
    )


def _try_out(folder: Path) -> None:
    """Raise an OSError if the folder cannot be written to."""
    (probe := folder / f".{secrets.token_hex(8)}").touch()
    probe.unlink()
