"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ProtocolFile = Annotated[Path, typer.Argument(metavar="PROTOCOL", help="The protocol's YAML file.")]
RigFile = Annotated[Path | None, typer.Option("--rig", metavar="RIG", help="The rig's YAML file.")]
StimulusFolder = Annotated[
    Path | None,
    typer.Option("--stimuli", metavar="SET", help="A stimulus set, instead of the protocol's."),
]
SessionOut = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="The session's folder: new, or empty.")
]
Headless = Annotated[bool, typer.Option("--headless", help="Open no window.")]
