"""`cyborg stimuli`: make a stimulus set."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cyborg.cli.options import EachOptionOnce, PlainHelp
from cyborg.cli.progress import progress_bar
from cyborg.cli.terminal.keys import has_terminal
from cyborg.util.errors import refusal

if TYPE_CHECKING:
    from cyborg.stimuli.manifest import StimulusSet

app = typer.Typer(
    cls=EachOptionOnce,
    no_args_is_help=True,
    help="Make a stimulus set: fetch, import, build or draw one.",
)

_Out = Annotated[Path, typer.Option(metavar="SET", help="The set's folder: new, or empty.")]


@app.command(cls=PlainHelp)
def fetch(
    out: _Out,
    yes: Annotated[
        bool, typer.Option("--yes", help="Accept the terms without being asked.")
    ] = False,
    url: Annotated[
        str | None, typer.Option(help="A mirror: the address of a folder with the same files.")
    ] = None,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep downloads here, not in your user's cache folder."),
    ] = None,
) -> None:
    """Download the paper's 288 scenes, for research use, into a set."""
    from cyborg.stimuli.authors import TERMS, URL, fetch_set, published_checksums
    from cyborg.util.files.drafts import check_vacant

    check_vacant(out)
    typer.echo(f"{TERMS}\n")
    if not yes:
        if not has_terminal():
            raise refusal("there is no terminal to ask in; if you accept these terms, add --yes")
        if not typer.confirm("Do you accept these terms?"):
            raise refusal("the terms were not accepted, so nothing was downloaded")
    checksums = published_checksums()
    address = URL if url is None else url
    with progress_bar("Downloading images", len(checksums)) as advance:
        stimuli = fetch_set(out, url=address, checksums=checksums, cache=cache, progress=advance)
    _describe(stimuli, out)


@app.command(cls=PlainHelp)
def build(
    labels: Annotated[
        Path,
        typer.Argument(
            help="A CSV or .xlsx table with the columns image (or video, and frame or time_s), "
            "present and, if you wish, target and block."
        ),
    ],
    out: _Out,
    blocks: Annotated[
        int | None,
        typer.Option(help="Blocks in all. Default: one a target, or as many as --trials allows."),
    ] = None,
    trials: Annotated[
        int | None, typer.Option(help="Scenes a block. Default: as many as the labels allow.")
    ] = None,
    present_share: Annotated[
        float, typer.Option(help="The fraction of each block that shows the target.")
    ] = 0.25,
    seed: Annotated[int, typer.Option(help="The same seed chooses and orders alike.")] = 0,
    target: Annotated[
        Path | None, typer.Option(metavar="PHOTO", help="The target of rows that name none.")
    ] = None,
    width_px: Annotated[int, typer.Option(help="Wider pictures are scaled down.")] = 800,
    height_px: Annotated[int, typer.Option(help="Taller pictures are scaled down.")] = 600,
    colour: Annotated[
        bool, typer.Option("--colour", "--color", help="Keep the colours, and do not equalise.")
    ] = False,
) -> None:
    """Make balanced blocks from your own photos or videos, by default grey and equalised."""
    from cyborg.stimuli.balance import BlockLayout
    from cyborg.stimuli.build import LEFT_OUT_NAME, build_set, plan_set

    layout = BlockLayout(blocks, trials, present_share, seed)
    with progress_bar("Checking labels"):
        plan = plan_set(
            labels, out, layout, target=target, size_px=(width_px, height_px), colour=colour
        )
    with progress_bar("Preparing pictures", len(plan.names)) as advance:
        built = build_set(plan, advance)
    _describe(built.stimuli, out)
    for remark in built.remarks:
        typer.echo(remark)
    if left_out := plan.deal.left_out:
        typer.echo(f"Rows left out, each listed in {out / LEFT_OUT_NAME}:")
        for reason, count in Counter(item.reason for item in left_out).items():
            typer.echo(f"  {count}: {reason}")
        typer.echo("Other --present-share, --trials or --blocks may use more of them.")
    else:
        typer.echo("Every row was used.")


@app.command("import", cls=PlainHelp)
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


@app.command(cls=PlainHelp)
def draw(
    out: _Out,
    blocks: Annotated[int, typer.Option(help="Blocks, each with its own target.")] = 6,
    scenes: Annotated[int, typer.Option(help="Scenes a block; a quarter show the target.")] = 48,
    seed: Annotated[int, typer.Option(help="The same seed draws the same set.")] = 0,
    levels: Annotated[
        int, typer.Option(min=1, max=30, help="Of noise over each scene, for a staircase.")
    ] = 1,
) -> None:
    """Draw crowded scenes of invented people, with look-alikes of the target."""
    from cyborg.stimuli.drawn import PRACTICE, draw_set

    count = (blocks * scenes + PRACTICE[0] * PRACTICE[1]) * levels
    with progress_bar("Drawing scenes", count) as advance:
        stimuli = draw_set(
            out,
            blocks=blocks,
            scenes_per_block=scenes,
            seed=seed,
            practice=PRACTICE,
            progress=advance,
            levels=levels,
        )
    _describe(stimuli, out)


def _describe(stimuli: "StimulusSet", out: Path) -> None:
    present = sum(scene.present for scene in stimuli.scenes)
    typer.echo(
        f"{out}: {len(stimuli.scenes)} scenes, {present} "
        f"{'with the target' if stimuli.targets else 'with present 1'}; "
        f"blocks {' '.join(stimuli.blocks)}"
        + (f"; {len(stimuli.practice.scenes)} more for practice" if stimuli.practice else "")
    )
