"""`streams` tells what is streaming and how a rig names it; `play` streams a recording."""

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cyborg.cli.options import ChannelNames
from cyborg.cli.progress import progress_bar
from cyborg.util.errors import InputError, refusal

if TYPE_CHECKING:
    from cyborg.record.messages.eeg import Chunk

_LISTEN_S = 2.0


def streams(
    rig: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also look on this rig's hosts.")
    ] = None,
) -> None:
    """List the LSL streams, each amplifier with the lines for its seat in a rig."""
    from cyborg.protocol.loading import load
    from cyborg.protocol.rig import FEWEST_SITES, Rig
    from cyborg.room.preflight.seat_lines import seat_lines
    from cyborg.runtime.streams.inlet import Finder
    from cyborg.runtime.streams.network import Network

    finder = Finder(Network(load(Rig, rig).all_hosts if rig else ()))
    inlets = sorted(finder.look(), key=lambda inlet: str(inlet.description))
    faults, heard = list(finder.blocked.values()), dict[str, list["Chunk"]]()
    for inlet in inlets:
        if inlet.is_sampled and len(inlet.description.labels) >= FEWEST_SITES:
            try:
                inlet.start(heard.setdefault(inlet.uid, []).append)
            except InputError as error:
                faults.append(str(error))
    if not (inlets or faults):
        raise refusal(
            "no stream was found. Start the amplifier's LSL app. If that is on another PC, list it "
            "under hosts in a rig, and name that with --rig"
        )
    time.sleep(_LISTEN_S if heard else 0)
    names = [inlet.description.name.lower() for inlet in inlets]
    for inlet in inlets:
        inlet.close()
        stream = inlet.description
        typer.echo(f"# {stream}, of type {stream.type or 'none'}, on {inlet.host}")
        if inlet.uid in heard:
            shares_name = names.count(stream.name.lower()) > 1
            lines = seat_lines(stream, list(heard[inlet.uid]), shares_name)
            typer.echo("".join(f"    {line}\n" for line in lines))
    for fault in faults:
        typer.echo(f"{fault}.", err=True)


def play(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="XDF, BDF, EDF, FIF or BrainVision (.vhdr).")
    ],
    name: Annotated[str | None, typer.Option(help="The first EEG stream's name.")] = None,
    source_id: Annotated[str | None, typer.Option(help="Its source_id.")] = None,
    channels: ChannelNames = None,
    loop: Annotated[bool, typer.Option("--loop", help="Start again at the end.")] = False,
    wait: Annotated[bool, typer.Option(help="Begin only when a program listens.")] = True,
    speed: Annotated[
        float, typer.Option(min=0.01, max=1000, help="Times real time; stamps speed up too.")
    ] = 1.0,
) -> None:
    """Stream a recording over LSL as an amplifier would, with its markers."""
    from cyborg.exchange.play import Player, shortened
    from cyborg.exchange.recordings import open_recording
    from cyborg.exchange.recordings.selection import likely_eeg, named
    from cyborg.exchange.recordings.summary import time_lines
    from cyborg.util.words import counted

    opened = open_recording(recording)
    for warning in opened.warnings:
        typer.echo(warning, err=True)
    if len({track.clock_s for track in opened.tracks}) > 1:
        typer.echo("Each clock's streams begin at once, so they are not in step.", err=True)
    first = next(iter(likely_eeg(opened)), opened.tracks[0])
    others = [track for track in opened.tracks if track is not first]
    if channels:
        first = named(first, [each.strip() for each in channels.split(",")])
    old = first.description
    new = replace(old, name=name or old.name, source_id=source_id or old.source_id)
    tracks, waits = shortened([replace(first, description=new), *others])
    player = Player(tracks)
    for track in tracks:
        typer.echo(f"{track.description}: {len(track.times)} samples")
    if first.is_sampled:
        typer.echo("\n".join(time_lines(first)))
    if waits:
        typer.echo(f"{counted(waits, 'pause')} of great or unknown length will be cut short.")
    if wait:
        typer.echo("Waiting for a program to listen...")
        player.wait_for_listener()
    with progress_bar("Playing", None if loop else int(player.duration_s)) as each_second:
        player.play(speed, loop, each_second)
