"""`analyse`: from sessions or a vote table to a paper's results."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from cyborg.cli.progress import progress_bar


def analyse(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...",
            help="Sessions, a folder of sessions, or one vote table (participant, trial, vote, "
            "truth; maybe confidence and rt_ms).",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report and its files go.")],
    by: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="Also split by condition, block, session or a further column."
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Leave this person out, and say so. May be repeated."),
    ] = None,
    rule: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also score this rule, such as a plugin. Repeatable."),
    ] = None,
    present: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CODE",
            help="The code for present in a vote table with codes such as 1 and 2. Repeatable.",
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=NAME",
            help="A vote table's own name for a column, as in vote=resp; or none. Repeatable.",
        ),
    ] = None,
    no_rating: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NUMBER",
            help="What a vote table has for a missing rating; or none. Repeatable.",
        ),
    ] = None,
    own_trials: Annotated[
        bool,
        typer.Option(
            "--own-trials",
            help="A vote table's trial ids count within each group, or person, and condition.",
        ),
    ] = False,
    as_recorded: Annotated[
        bool,
        typer.Option(
            "--as-recorded", help="Use the live confidences and machine votes: no refits."
        ),
    ] = False,
    mix_protocols: Annotated[
        bool, typer.Option("--mix-protocols", help="Pool sessions whose protocols differ.")
    ] = False,
    mix_kinds: Annotated[
        bool, typer.Option("--mix-kinds", help="Pool real, pilot, rehearsed or simulated data.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides folds and sampling.")] = 0,
    workers: Annotated[int, typer.Option(min=1, max=32, help="Cores to use.")] = 2,
) -> None:
    """Say what a study found, and write a report with its figures and tables."""
    gc.set_threshold(100_000)  # nearly all that is read lives to the end, so sweeps are wasted
    from cyborg.analysis import analyse as analysis

    options = analysis.Options(
        by=by,
        exclude=tuple(exclude or ()),
        as_recorded=as_recorded,
        mix_protocols=mix_protocols,
        mix_kinds=mix_kinds,
        seed=seed,
        rules=tuple(name.lower() for name in rule or ()),
        present=tuple(present or ()),
        columns=tuple(column or ()),
        own_trials=own_trials,
        no_rating=tuple(no_rating or ()),
    )
    for line in analysis.analyse(inputs, out, options, workers, progress_bar).terminal_lines():
        # A Windows pipe may have none of these signs.
        typer.echo(line.translate(str.maketrans("\N{MINUS SIGN}\u201c\u201d", '-""')))
    typer.echo(f"\n{out / 'report.html'}\n{out / 'groups.csv'}")
