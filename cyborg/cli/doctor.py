"""`doctor`: tries this PC, and writes a report to send."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cyborg.util.errors import refusal

if TYPE_CHECKING:
    from cyborg.room.doctor.findings import Finding


def doctor(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where sessions will be stored.")
    ] = Path(),
    screen: Annotated[
        int, typer.Option(min=0, help="The participant's screen, counting from 0.")
    ] = 0,
    seconds: Annotated[
        int, typer.Option(min=30, max=600, help="How long it may take. A slow PC needs more.")
    ] = 60,
) -> None:
    """Try this PC for a minute, without an amplifier, and write a report that names nobody."""
    from cyborg.room.doctor.examination import examine
    from cyborg.room.doctor.report import Scrubber, new_report, own_names, report_text

    if not folder.is_dir():
        raise refusal("this is no folder; name the one in which sessions will be stored", folder)
    typer.echo(f"Trying this PC for up to {seconds} s. At the end, a window asks for the mouse.")
    parts = examine(folder.resolve(), screen, _print, seconds=seconds)
    try:
        file = new_report(folder)
    except OSError:  # a folder that is barred or full is one of the things to report
        file = new_report(Path(tempfile.gettempdir()))
    with file:
        file.write(report_text(parts, Scrubber(own_names())))
    typer.echo(f"Report: {file.name}\nIt names no person, PC or folder, and has not been sent.")
    if any(finding.level == "failed" for part in parts for finding in part.findings):
        raise typer.Exit(1)


def _print(finding: "Finding") -> None:
    mark = finding.level if finding.level == "ok" else finding.level.upper()
    typer.echo(f"{mark:<8}{finding.name:<12} {finding.text}")
    for line in finding.error.splitlines():
        typer.echo(f"{'':<21}{line}")
