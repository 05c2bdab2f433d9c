"""`preview`: every screen of a study, beside the editor."""

import re
import secrets
import socket
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cyborg.cli.options import ProtocolFile, StimulusFolder
from cyborg.util.errors import InputError, refusal

if TYPE_CHECKING:
    from cyborg.room.preview.draft import Draft


def preview(
    protocol: ProtocolFile,
    rig: Annotated[
        Path | None,
        typer.Option("--rig", metavar="RIG", help="Instead of the rig.yaml beside the protocol."),
    ] = None,
    stimuli: StimulusFolder = None,
    screen: Annotated[
        str, typer.Option(metavar="WxH", help="The pixels of the participants' monitor.")
    ] = "1920x1080",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the screens as PNG files, and end.")
    ] = None,
) -> None:
    """Show every screen of every condition in the browser, anew at each save."""
    from cyborg.room.preview.draft import Draft

    size = re.fullmatch(r"(\d{3,4}) *[xX] *(\d{3,4})", screen.strip())
    if size is None or min(screen_px := (int(size[1]), int(size[2]))) < 240:
        raise refusal(f"--screen is {screen}; write a width and a height, such as 2560x1440")
    if not protocol.is_file():
        raise refusal("there is no such protocol; `cyborg init` writes one to start from", protocol)
    if rig is None and (beside := protocol.with_name("rig.yaml")).is_file():
        rig = beside
    with tempfile.TemporaryDirectory(prefix="cyborg-") as scratch:
        draft = Draft(protocol, rig, stimuli, Path(scratch))
        if out:
            _write(draft, screen_px, out)
        else:
            _serve(draft, screen_px)


def _write(draft: "Draft", screen_px: tuple[int, int], out: Path) -> None:
    from cyborg.room.preview.view import PlanView
    from cyborg.util.files.drafts import staged_folder

    if draft.faults or draft.plan is None:
        raise InputError(*(shown.fault for shown in draft.faults))
    view, count = PlanView(draft.plan, screen_px), 0
    if misfit := view.painter.composer.misfit():
        typer.echo(f"Warning: {misfit}", err=True)
    with staged_folder(out, "") as stage:
        for condition in view.conditions:
            for number, still in enumerate(view.stills(condition), start=1):
                part = "practice " if still.frame.part == "Practice" else ""
                words = re.findall(r"[a-z0-9]+", (part + still.frame.title).lower())[:4]
                name = "-".join(filter(None, (condition, f"{number:02}", *words)))
                still.picture().save(stage / f"{name}.png", compress_level=1)
                count += 1
    typer.echo(f"{out} now holds {count} screens of {screen_px[0]} x {screen_px[1]} pixels.")


def _serve(draft: "Draft", screen_px: tuple[int, int]) -> None:
    from cyborg.room.access import guarded_server
    from cyborg.room.preview.server import Preview
    from cyborg.runtime.desktop import has_screen

    keys = token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
    with socket.create_server(("127.0.0.1", 0)) as listener, suppress(KeyboardInterrupt):
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        typer.echo(f"The preview is at {origin}/{token}/\nIt follows each save. Ctrl+C ends it.")
        if has_screen():
            launch = (f"{origin}/{ticket}/",)
            threading.Thread(target=webbrowser.open, args=launch, daemon=True).start()
        guarded_server(Preview(draft, screen_px).app, listener, keys).run([listener])
