"""`export`: sessions as a BIDS dataset."""

from pathlib import Path
from typing import Annotated

import typer

from cyborg.cli.progress import progress_bar
from cyborg.util.errors import refusal


def export(
    sessions: Annotated[list[Path], typer.Argument(metavar="SESSION...", help="Their folders.")],
    bids: Annotated[
        Path, typer.Option(metavar="DIR", help="The dataset: new, or an earlier export to add to.")
    ],
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE=NEW", help="Export a person under another code. Repeatable."),
    ] = None,
    mains_hz: Annotated[
        int | None, typer.Option(min=50, max=60, help="The lab's mains frequency: 50 or 60.")
    ] = None,
) -> None:
    """Write sessions into a BIDS-EEG dataset, without dates, host names or notes."""
    from cyborg.exchange.bids import export as exporting

    pairs = [pair.partition("=") for pair in rename or ()]
    renamed = {old.lower(): new for old, _, new in pairs}
    if len(renamed) < len(pairs):
        raise refusal("--rename names one participant twice")
    folders = exporting.open_sessions(sessions)
    with progress_bar("Exporting", exporting.steps(folders)) as advance:
        outcome = exporting.export(folders, bids, renamed, mains_hz, advance)
    for line in (*outcome.remarks, *outcome.written):
        typer.echo(line)
    typer.echo(
        f"Recordings of {folders[0].info.data} data added to {bids}: {len(outcome.written)}."
    )
    if outcome.written:
        typer.echo("Before you share it, add Authors and License to dataset_description.json.")
