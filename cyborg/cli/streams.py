"""`streams`: what is streaming, and how a rig names it."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
