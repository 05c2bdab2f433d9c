"""`demo`, `run` and `simulate`: the commands that make a session."""

from pathlib import Path
from typing import Annotated

import typer

from cyborg.cli.options import (
    Headless,
    ProtocolFile,
    RigFile,
    SessionOut,
    StimulusFolder,
    Teammates,
    data_kind,
)


def demo(
    headless: Headless = False,
    seats: Annotated[int, typer.Option(min=1, max=10, help="People in the group.")] = 3,
    out: SessionOut = None,
) -> None:
    """A short live session on drawn scenes and simulated EEG. With a screen, you take seat 1."""
    from cyborg.cli.terminal.follow import follow
    from cyborg.study.new_session import demo_session

    typer.echo("The demo's error potentials are far stronger than people's, to be learnt quickly.")
    follow(demo_session(seats, out, headless), browser=not headless)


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
        bool,
        typer.Option(
            "--simulate",
            help="Simulated people and amplifiers, in real time. Adds seats that the rig lacks.",
        ),
    ] = False,
    rehearsal: Annotated[
        bool,
        typer.Option(
            "--rehearsal",
            help="Real mice and streams, but scenes paced by the clock. Marked as a rehearsal.",
        ),
    ] = False,
    pilot: Annotated[
        bool,
        typer.Option("--pilot", help="All as in a real session, but kept apart from the study."),
    ] = False,
    teammates: Teammates = None,
    reason: Annotated[
        str | None, typer.Option(help="Why this session differs from the study's earlier ones.")
    ] = None,
    visit: Annotated[
        int, typer.Option(min=1, max=99, help="2 lets people return who have made visit 1.")
    ] = 1,
    headless: Headless = False,
) -> None:
    """Run a session, from the operator's console in the browser or from the terminal."""
    from cyborg.cli.terminal.follow import follow
    from cyborg.study.new_session import lab_session

    # The parser gives an option one value; the other codes come as further arguments.
    codes = [code for word in (*participants, *(more or ())) for code in word.split(",") if code]
    data = data_kind(simulate, rehearsal, pilot)
    folder = lab_session(
        protocol, rig, stimuli, codes, out, data, headless, teammates or (), reason, visit
    )
    follow(folder, attended=not headless, browser=not headless)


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
    teammates: Teammates = None,
    visit: Annotated[int, typer.Option(min=1, max=99, help="Of the people of this seed.")] = 1,
) -> None:
    """Simulate a whole session on a virtual clock, as fast as this PC can."""
    from cyborg.cli.terminal.follow import follow
    from cyborg.study.new_session import virtual_session

    follow(
        virtual_session(
            protocol, rig, stimuli, participants, out, seed, eeg_rate, teammates or (), visit
        )
    )
