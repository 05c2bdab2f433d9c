"""The `cyborg` command."""

import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from cyborg.cli import (
    analyse,
    decode,
    doctor,
    exchange,
    power,
    preview,
    replay,
    room,
    sessions,
    stimuli,
    streams,
    study,
    timing,
    train,
    vision,
)
from cyborg.cli.options import EachOptionOnce, PlainHelp
from cyborg.util.errors import InputError

app = typer.Typer(
    cls=EachOptionOnce,
    help="Live group decisions from people, their EEG and a face-recognition network.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from cyborg.runtime.fingerprint import software

        typer.echo(f"cyborg {software()}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_print_version,
            is_eager=True,
            help="Print the version, with a hash of the source that every PC must share.",
        ),
    ] = False,
) -> None:
    """Holds the options that come before any command."""


_COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Design a study": (study.init, preview.preview, study.check, sessions.simulate, power.power),
    "Set up a lab": (sessions.demo, doctor.doctor, streams.streams, timing.timing, streams.play),
    "Run sessions": (sessions.run, room.seat, room.resume, room.withdraw),
    "Get results": (analyse.analyse, replay.replay, train.train, exchange.export),
    "Use other programs' data": (decode.decode, exchange.import_),
    "Pictures, machines and editors": (vision.vision, study.schema),
}
for _job, _commands in _COMMANDS.items():
    for _command in _commands:
        app.command(_command.__name__.rstrip("_"), cls=PlainHelp, rich_help_panel=_job)(_command)
app.add_typer(stimuli.app, name="stimuli", rich_help_panel=_job)
app.add_typer(vision.app, name="models", rich_help_panel=_job)


def main() -> None:
    """Run the command. Bad input ends it with its message and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name in a Windows pipe must not end a session
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"{error.filename}: {error.strerror}" if error.filename else error, file=sys.stderr)
        sys.exit(2)
