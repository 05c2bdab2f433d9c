"""The `cyborg` command."""

import io
import sys
from typing import Annotated

import typer

from cyborg.cli import (
    analyse,
    decode,
    doctor,
    exchange,
    power,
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
from cyborg.cli.options import EachOptionOnce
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


app.command()(sessions.demo)
app.command()(study.init)
app.command()(doctor.doctor)
app.command()(streams.streams)
app.command()(study.check)
app.command()(power.power)
app.command()(timing.timing)
app.command()(sessions.run)
app.command()(room.seat)
app.command()(room.resume)
app.command()(room.withdraw)
app.command()(sessions.simulate)
app.command()(replay.replay)
app.command()(streams.play)
app.command()(vision.vision)
app.command()(decode.decode)
app.command()(train.train)
app.command()(analyse.analyse)
app.command()(exchange.export)
app.command("import")(exchange.import_)
app.command()(study.schema)
app.add_typer(stimuli.app, name="stimuli")
app.add_typer(vision.app, name="models")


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
