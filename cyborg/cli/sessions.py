"""`demo`, `run` and `simulate`: the commands that make a session."""

from pathlib import Path
from typing import Annotated

import typer

from cyborg.cli.options import Headless, ProtocolFile, RigFile, SessionOut, StimulusFolder


def demo(
    headless: Headless = False,
    seats: Annotated[int, typer.Option(min=1, max=10, help="People in the group.")] = 3,
    out: SessionOut = None,
) -> None:
    """A short live session on drawn scenes and simulated EEG. With a screen, you take seat 1."""
    from cyborg.cli.terminal import follow
    from cyborg.session.requests import demo_session

    follow(demo_session(seats, out, headless))


def run(
    protocol: ProtocolFile,
    participants: Annotated[
        list[str], typer.Option(metavar="ID...", help="Codes, in the order of the rig's seats.")
    ],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    rig: RigFile = None,
    stimuli: StimulusFolder = None,
    out: SessionOut = None,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Simulated people and amplifiers, in real time.")
    ] = False,
    rehearsal: Annotated[
        bool,
        typer.Option(
            "--rehearsal",
            help="Real mice and streams, but scenes paced by the clock. Marked as a rehearsal.",
        ),
    ] = False,
    headless: Headless = False,
) -> None:
    """Run a session. Type p, r or q and Enter to pause, resume or abort; all keep the data."""
    from cyborg.cli.terminal import follow
    from cyborg.session.requests import lab_session
    from cyborg.storage.folder import DataKind
    from cyborg.storage.study import Study

    # The parser gives an option one value; the other codes come as further arguments.
    codes = [code for word in (*participants, *(more or ())) for code in word.split(",") if code]
    data: DataKind = "simulated" if simulate else "rehearsal" if rehearsal else "real"
    follow(lab_session(protocol, rig, stimuli, codes, out, data, headless), Study(protocol))


def simulate(
    protocol: ProtocolFile,
    participants: Annotated[int, typer.Option(min=1, max=10, help="People in the group.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The session's folder: new, or empty.")],
    stimuli: StimulusFolder = None,
    rig: RigFile = None,
    seed: Annotated[
        int, typer.Option(min=0, help="Picks the people, their EEG and the order of blocks.")
    ] = 0,
    eeg_rate: Annotated[
        float | None, typer.Option(min=100, max=20_000, metavar="HZ", help="Instead of 2048.")
    ] = None,
) -> None:
    """Simulate a whole session on a virtual clock, as fast as this PC can."""
    from cyborg.cli.terminal import follow
    from cyborg.session.requests import virtual_session

    follow(virtual_session(protocol, rig, stimuli, participants, out, seed, eeg_rate))
