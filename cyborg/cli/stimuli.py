"""`cyborg stimuli`: make a stimulus set."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cyborg.cli.progress import progress_bar

if TYPE_CHECKING:
    from cyborg.stimuli.manifest import StimulusSet

app = typer.Typer(no_args_is_help=True, help="Make a stimulus set: import one, or draw one.")

_Out = Annotated[Path, typer.Option(metavar="SET", help="The set's folder: new, or empty.")]


@app.command("import")
def import_(
    folder: Annotated[
        Path, typer.Argument(help="Scenes named like bg1_213C_T.jpg, and target_bg1.pgm.")
    ],
    out: _Out,
) -> None:
    """Copy the paper's scenes, named as its authors named them, into a set."""
    from cyborg.stimuli.authors import import_set

    with progress_bar("Copying images") as advance:
        stimuli = import_set(folder, out, advance)
    _describe(stimuli, out)


@app.command()
def draw(
    out: _Out,
    blocks: Annotated[int, typer.Option(help="Blocks, each with its own target.")] = 6,
    scenes: Annotated[int, typer.Option(help="Scenes a block; a quarter show the target.")] = 48,
    seed: Annotated[int, typer.Option(help="The same seed draws the same set.")] = 0,
) -> None:
    """Draw crowded scenes of invented people, with look-alikes of the target."""
    from cyborg.stimuli.drawn import draw_set

    with progress_bar("Drawing scenes", blocks * scenes) as advance:
        stimuli = draw_set(out, blocks=blocks, scenes_per_block=scenes, seed=seed, progress=advance)
    _describe(stimuli, out)


def _describe(stimuli: "StimulusSet", out: Path) -> None:
    present = sum(scene.present for scene in stimuli.scenes)
    typer.echo(
        f"{out}: {len(stimuli.scenes)} scenes, {present} with the target; "
        f"blocks {' '.join(stimuli.blocks)}"
    )
