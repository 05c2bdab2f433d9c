"""`analyse`: how every group that some people could form would have done."""

from pathlib import Path
from typing import Annotated

import typer

from cyborg.cli.progress import progress_bar
from cyborg.errors import refusal


def analyse(
    table: Annotated[
        Path,
        typer.Argument(
            metavar="VOTES", help="participant, trial, vote, truth; maybe confidence and rt_ms."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where groups.csv goes.")],
    seed: Annotated[int, typer.Option(min=0, help="Decides the folds, and any sampling.")] = 0,
) -> None:
    """Score every rule that a vote table allows, at every group size."""
    from cyborg.aggregation.groups import FOLDS, MOST_GROUPS, REPEATS
    from cyborg.analysis.group_table import COLUMNS, score_groups, write_groups
    from cyborg.analysis.vote_table import read_votes
    from cyborg.storage.output import result_file, starts_with

    if table.is_dir():
        raise refusal("this is a folder; name a vote table", table)
    votes = read_votes(table)
    with result_file(out / "groups.csv", starts_with(",".join(COLUMNS))) as draft:
        with progress_bar("Forming groups", len(votes.people)) as advance:
            scores = score_groups(votes, seed, advance)
        write_groups(draft, scores)

    missing = int((votes.votes.signs == 0).sum())
    typer.echo(
        f"{len(votes.people)} people, {len(votes.trials)} trials ({votes.truth.sum()} present), "
        f"{missing} votes missing. A tie or no vote counts half; bayes is cross-validated over "
        f"{FOLDS} folds, drawn {REPEATS} times."
    )
    rules = list(dict.fromkeys(score.rule for score in scores))
    typer.echo("size" + "".join(f"{rule:>10}" for rule in rules))
    for size in range(1, len(votes.people) + 1):
        typer.echo(f"{size:>4}" + "".join(f"{s.accuracy:>10.1%}" for s in scores if s.size == size))
    if sampled := [score.size for score in scores if score.sampled]:
        typer.echo(
            f"Sizes {min(sampled)} to {max(sampled)} are sampled: {MOST_GROUPS:,} groups each, "
            f"with seed {seed}, the same for every rule."
        )
    typer.echo(out / "groups.csv")
