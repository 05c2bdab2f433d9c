"""The `cyborg` command."""

import sys

import typer

from cyborg.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _cyborg() -> None:
    """Live group decisions from people, their EEG and a face-recognition network."""


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
