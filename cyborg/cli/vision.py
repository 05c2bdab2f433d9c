"""`vision` gives the machine's votes on a stimulus set; `models` fetches its face models."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from cyborg.cli.options import EachOptionOnce, PlainHelp
from cyborg.cli.progress import progress_bar

app = typer.Typer(
    cls=EachOptionOnce, help="Get the face models of the sface engine.", no_args_is_help=True
)


def vision(
    folder: Annotated[Path, typer.Argument(metavar="SET", help="A set's folder or manifest.")],
    out: Annotated[Path, typer.Option(metavar="CSV", help="The table of votes to write.")],
    engine: Annotated[
        str, typer.Option(help="sface for photos, default, paper as published, or a plugin's name.")
    ] = "default",
    seed: Annotated[int, typer.Option(min=0, help="Shuffles the scenes inside each block.")] = 0,
    criterion: Annotated[
        Literal["accuracy", "f1", "kappa"], typer.Option(help="What the threshold maximises.")
    ] = "accuracy",
    weights: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder with the engine's models, for the usual ones."),
    ] = None,
    annotate: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder for pictures of the faces and the errors."),
    ] = None,
) -> None:
    """Let the machine vote on every scene of a set, and score it over 8 folds."""
    from cyborg.stimuli.manifest import MANIFEST_NAME, load_set
    from cyborg.util.files.drafts import result_file, staged_folder
    from cyborg.vision.annotate import annotate as draw
    from cyborg.vision.catalogue import create_engine
    from cyborg.vision.offline import evaluate, is_vote_table, write_table

    stimuli = load_set(folder)
    machine = create_engine(engine.lower(), weights)
    with ExitStack() as stack:
        pictures, table = None, out
        if annotate:
            pictures = stack.enter_context(staged_folder(annotate, MANIFEST_NAME))
            if out.resolve().is_relative_to(annotate.resolve()):
                table = pictures / out.resolve().relative_to(annotate.resolve())
        draft = stack.enter_context(result_file(table, is_vote_table))
        file = stack.enter_context(draft.open("w", encoding="utf-8", newline=""))
        with progress_bar("Finding faces", len(stimuli.scenes)) as advance:
            result = evaluate(stimuli, machine, seed=seed, criterion=criterion, progress=advance)
        write_table(file, stimuli, result)
        if pictures:
            with progress_bar("Drawing", len(stimuli.scenes)) as advance:
                draw(pictures, result, advance)
    for fault in result.left_out:
        typer.echo(str(fault), err=True)
    if result.left_out:
        typer.echo(f"Scenes left out of the table and the scores: {len(result.left_out)}")
    thresholds = result.votes.thresholds
    typer.echo(
        f"{out}: {len(result.scenes)} scenes, {result.faces.count(0)} without a face; "
        f"cross-validated over {thresholds.size} folds\n"
        f"accuracy     {result.score.accuracy:.1%}\n"
        f"sensitivity  {result.score.sensitivity:.1%}\n"
        f"specificity  {result.score.specificity:.1%}\n"
        f"threshold    {thresholds.mean():.4f} (SD {thresholds.std():.4f})"
    )


@app.command(cls=PlainHelp)
def fetch(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep them here, for a machine's weights or another PC."),
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="A mirror: the address of a folder with the same files.")
    ] = None,
) -> None:
    """Download YuNet (MIT licence) and SFace (Apache-2.0), 11 MB, from their publisher, OpenCV."""
    from cyborg.cli.progress import progress_bar
    from cyborg.vision.sface.files import MODELS, fetch_model, usual_folder

    folder = out or usual_folder()
    with progress_bar("Downloading models", len(MODELS)) as advance:
        for model in MODELS:
            fetch_model(model, folder, url)
            advance()
    typer.echo(f"{folder} holds both models, and their checksums are the published ones.")
    if out:
        typer.echo("Name that folder in the machine's `weights`, or with `vision --weights`.")
