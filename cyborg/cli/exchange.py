"""`export` and `import`: sessions to BIDS, and from other programs' recordings."""

from pathlib import Path
from typing import Annotated

import typer

from cyborg.cli.options import SessionOut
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
    form: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also write this form into phenotype/. Repeatable."),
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
        forms = [name.lower() for name in form or ()]
        outcome = exporting.export(folders, bids, renamed, mains_hz, advance, forms)
    for line in (*outcome.remarks, *outcome.written):
        typer.echo(line)
    typer.echo(
        f"Recordings of {folders[0].info.data} data added to {bids}: {len(outcome.written)}."
    )
    if outcome.written:
        typer.echo("Before you share it, add Authors and License to dataset_description.json.")


def import_(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="XDF or BDF; also EDF, BrainVision or FIF.")
    ],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    map_file: Annotated[
        Path | None, typer.Option("--map", metavar="YAML", help="What its markers mean.")
    ] = None,
    out: SessionOut = None,
    participants: Annotated[
        list[str] | None,
        typer.Option(metavar="ID...", help="Codes, in the order of the map's people."),
    ] = None,
) -> None:
    """Make a session of another program's recording, for replay, analyse and export.

    Without --map, list its streams and markers, and write a map to fill in.
    """
    if more and not participants:
        raise refusal(f"import takes one recording at a time; what is {more[0]}?")
    if map_file is None:
        _survey(recording)
        return
    if out is None:
        raise refusal("name the new session's folder with --out")
    from contextlib import ExitStack

    from cyborg.cli.terminal.follow import follow
    from cyborg.exchange.importing.new_session import prepared

    codes = [*(participants or ()), *(more or ())]
    with ExitStack() as stack:
        with progress_bar("Reading the recording"):
            ready = stack.enter_context(prepared(recording, map_file, out, codes))
        typer.echo("\n".join(ready.remarks))
        follow(ready.folder, source=ready.source)
    typer.echo("\n".join(ready.understood))


def _survey(recording: Path) -> None:
    from cyborg.exchange.importing.template import describe
    from cyborg.exchange.recordings import open_recording

    with progress_bar("Reading the recording"):
        lines, text = describe(open_recording(recording))
    typer.echo("\n".join(lines))
    path = Path(f"{recording.stem}.map.yaml")
    if text is None:
        raise refusal("this has no markers or trigger codes, so no trials to import", recording)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        typer.echo(f"\nWrote {path}.", nl=False)
    except FileExistsError:
        typer.echo(f"\n{path} is already there, and stays as it is.", nl=False)
    typer.echo(" Fill it in, then run import again with --map and --out to make the session.")
