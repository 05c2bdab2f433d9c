"""`resume`, `seat` and `withdraw`: what a lab day needs besides `run`."""

from pathlib import Path
from typing import Annotated

import typer

from cyborg.cli.options import Headless, SessionPath
from cyborg.cli.progress import progress_bar
from cyborg.util.errors import refusal


def resume(session: SessionPath, headless: Headless = False) -> None:
    """Go on with a session after a crash, a power cut or an abort, at its next trial."""
    from cyborg.cli.terminal.follow import follow
    from cyborg.room.supervisor.run import reopen

    with progress_bar("Checking the recordings"):
        folder = reopen(session, headless)
    if folder is None:
        typer.echo(f"{session} is complete; there is nothing to resume.")
    else:
        follow(folder, attended=not headless, browser=not headless)


def seat(
    name: Annotated[str, typer.Argument(metavar="NAME", help="This PC's seat in the rig.")],
    rig: Annotated[Path, typer.Option("--rig", metavar="RIG", help="A copy of the rig's file.")],
    simulate: Annotated[
        bool, typer.Option("--simulate", help="In a rehearsal, let a stand-in answer.")
    ] = False,
    headless: Annotated[bool, typer.Option("--headless", help="And open no window.")] = False,
) -> None:
    """Show the task on a participant's own PC. It gets all that it needs from the operator's."""
    import signal

    from cyborg.cli.terminal.undisturbed import undisturbed
    from cyborg.protocol.loading import load
    from cyborg.protocol.rig import Rig
    from cyborg.room.remote.seat_client import RemoteSeat

    room = load(Rig, rig)
    remote = {each.name.lower(): each.name for each in room.seats if each.host}
    if name.lower() not in remote:
        others = f"those are {', '.join(remote.values())}" if remote else "give it a host"
        raise refusal(f"{name} is no seat on a PC of its own; {others}", rig)
    if headless and not simulate:
        raise refusal("a person needs a window to answer in; drop --headless, or --simulate")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with undisturbed():
        RemoteSeat(remote[name.lower()], room, simulate, not headless, typer.echo).serve()
    typer.echo("The session is complete.")


def withdraw(
    session: SessionPath,
    participant: Annotated[str, typer.Argument(metavar="ID", help="The participant's code.")],
    notes: Annotated[
        bool, typer.Option("--notes", help="Even a code such as 2 erases each note that has it.")
    ] = False,
) -> None:
    """Erase one person from a session, for good, and list what else holds their data."""
    from cyborg.storage.folder import SessionFolder
    from cyborg.study import withdraw as erasing

    with progress_bar("Erasing"):
        done = erasing.withdraw(session, participant, notes)
    typer.echo(f"{done.code} is erased from {session}.")
    if done.others:
        typer.echo(
            "The decisions stay, marked as unverifiable. From those, from the advice and from who "
            "was asked again, some of their answers can be worked out, and in a pair all of them. "
            f"Only erasing the others too ends that: withdraw {', '.join(done.others)}."
        )
    for note in done.doubtful_notes:
        typer.echo(f"Left, since it may mean something else (if not, add --notes): {note}")
    if done.prior_erased:
        typer.echo("The session's prior had learnt from them, and is deleted too.")
    typer.echo(
        "Made of this session, and to be deleted or redone:"
        + (" nothing" if not done.to_redo else "")
    )
    for what, place in done.to_redo:
        typer.echo(f"  {what}: {place}")
        if what == "BIDS export":
            from cyborg.exchange.bids.dataset import folders_of

            for folder in folders_of(SessionFolder.open(session).info.recording_id, Path(place)):
                typer.echo(f"    delete {folder}")
    for name in done.damaged:
        typer.echo(f"{name} was damaged, which stays on record. What could not be read is gone.")
    for path in done.strangers:
        typer.echo(f"Not cyborg's, and left for you to look at: {path}")
    typer.echo("Backups and copies are yours to delete.")
