"""`replay`: check a session against its raw streams, or run it again in another way."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cyborg.cli.options import SessionOut
from cyborg.cli.progress import progress_bar

if TYPE_CHECKING:
    from cyborg.storage.folder import SessionFolder
    from cyborg.storage.recorded import RecordedSession

_MOST_FAULTS = 20
_FROM_PIXELS = "The machines' distances were recomputed from the images' pixels."
_FROM_DISTANCES = (
    "The machines' distances were taken as recorded, and the images checked by their hashes; "
    "--pixels recomputes the distances too."
)


def replay(
    session: Annotated[Path, typer.Argument(metavar="SESSION", help="A session's folder.")],
    protocol: Annotated[
        Path | None,
        typer.Option(metavar="YAML", help="Use its decoder, machines, learning and fusion."),
    ] = None,
    stimuli: Annotated[
        Path | None, typer.Option(metavar="SET", help="Use this set's labels for the same images.")
    ] = None,
    lsl: Annotated[
        bool, typer.Option("--lsl", help="Go through the live roles over LSL, in real time.")
    ] = False,
    out: SessionOut = None,
    pixels: Annotated[
        bool,
        typer.Option(
            "--pixels", help="Also recompute the machines' distances from the images: slower."
        ),
    ] = False,
) -> None:
    """Recompute every confidence, machine vote and decision; exit with 1 if any differs.

    A machine's vote is recomputed from its recorded distance, unless --pixels is given.
    With any other option, write a new session instead, and report how it differs.
    """
    from cyborg.storage.folder import SessionFolder
    from cyborg.storage.recorded import RecordedSession

    folder = SessionFolder.open(session)
    with progress_bar("Checking the recordings"):
        record = RecordedSession(folder)
    if protocol or stimuli or lsl or out:
        _rerun(folder, record, protocol, stimuli, lsl, out)
    else:
        _verify(folder, record, pixels)


def _verify(folder: "SessionFolder", record: "RecordedSession", pixels: bool) -> None:
    from cyborg.storage.tables import rebuild
    from cyborg.study.conclude import write_report
    from cyborg.study.replay.verify import Verifier

    verifier = Verifier(folder, record, pixels)
    with progress_bar("Recomputing", verifier.steps) as advance:
        verdict = verifier.run(advance)
    if not record.altered:
        typer.echo(
            f"Recomputed from {folder.info.data} data: {verdict.confidences} confidences (largest "
            f"difference {verdict.largest_difference:.1e}), {verdict.machine_votes} machine votes "
            f"and {verdict.decisions} decisions."
        )
        if verdict.machine_votes and any(m.looks for m in folder.protocol.machines):
            typer.echo(_FROM_PIXELS if pixels else _FROM_DISTANCES)
        if verdict.levels:
            typer.echo(f"The staircase's level was worked out again for {verdict.levels} trials.")
        for reason in verdict.unchecked:
            typer.echo(reason)
        rebuilt = rebuild(folder, record)
        if not (folder.path / "report.html").exists():
            rebuilt.append(write_report(folder, record))
        for path in rebuilt:
            typer.echo(f"{path} was missing, and has been rebuilt.")
    for fault in verdict.faults[:_MOST_FAULTS]:
        typer.echo(str(fault), err=True)
    if verdict.faults:
        typer.echo(f"The session does not match. Differences: {len(verdict.faults)}.", err=True)
        raise typer.Exit(1)
    what = "all that can be verified" if verdict.unchecked else "everything"
    typer.echo(f"Every checksum holds and {what} matches.")


def _rerun(
    source: "SessionFolder",
    before: "RecordedSession",
    protocol_file: Path | None,
    set_folder: Path | None,
    live: bool,
    out: Path | None,
) -> None:
    from cyborg.cli.terminal.follow import follow
    from cyborg.study.input_files import InputFiles
    from cyborg.study.replay.rerun import adopt_settings, compare, create_rerun, relabel

    protocol, inputs = source.protocol, InputFiles(source.inputs)
    if protocol_file:
        protocol, inputs, ignored = adopt_settings(source, protocol_file)
        if ignored:
            typer.echo(f"Kept as recorded, since a replay cannot change them: {', '.join(ignored)}")
    schedule = (
        relabel(source.schedule, set_folder, source.protocol.answers)
        if set_folder
        else source.schedule
    )
    for fault in before.unfinished:
        typer.echo(str(fault), err=True)
    folder = create_rerun(source, before, out, protocol, inputs, schedule, live)
    found = compare(before, follow(folder, source=source))
    typer.echo(f"\nChanged from {source.path}:")
    for what, total in found.compared.items():
        typer.echo(f"  {what}: {found.changed[what]} of {total}")
    typer.echo(f"  largest change of a confidence: {found.largest_confidence:.1e}")
