"""`power`: how many groups a study needs."""

from pathlib import Path
from typing import Annotated

import typer

from cyborg.cli.options import ProtocolFile, StimulusFolder
from cyborg.cli.progress import progress_bar


def power(
    protocol: ProtocolFile,
    participants: Annotated[int, typer.Option(min=1, max=10, help="People in a group.")],
    groups: Annotated[
        list[int] | None,
        typer.Option(min=1, max=200, help="Groups in all. Repeatable; by default 6, 12 and 24."),
    ] = None,
    effect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONDITION=GAIN",
            help="Added to each person's accuracy there, as informed=0.05; or as joint=0.05 "
            "to that of a group's joint answers. Repeatable.",
        ),
    ] = None,
    effect_sd: Annotated[
        float, typer.Option(min=0, max=0.5, help="How much an effect varies between groups.")
    ] = 0.03,
    decoder_auc: Annotated[
        float,
        typer.Option(
            min=0.5, max=0.999, help="What the EEG knows, within each vote. 0.5 is nothing."
        ),
    ] = 0.7,
    machine_accuracy: Annotated[
        float, typer.Option(min=0.501, max=0.999, help="Of a machine that is no table of votes.")
    ] = 0.84,
    trials: Annotated[
        list[int] | None,
        typer.Option(min=2, max=10_000, help="Instead of the protocol's in a session. Repeatable."),
    ] = None,
    studies: Annotated[int, typer.Option(min=10, max=20_000, help="How many to simulate.")] = 400,
    out: Annotated[
        Path | None, typer.Option(metavar="CSV", help="The table; its plot goes beside it, as SVG.")
    ] = None,
    stimuli: StimulusFolder = None,
    seed: Annotated[int, typer.Option(min=0, help="Picks the simulated people.")] = 0,
    workers: Annotated[int, typer.Option(min=1, max=32, help="Cores to use.")] = 2,
) -> None:
    """Simulate whole studies, and say how often the plan's test finds the effect."""
    from cyborg.analysis.power import output as results_text
    from cyborg.analysis.power.estimate import Studies, simulate_studies
    from cyborg.analysis.power.output import power_files
    from cyborg.study.plan import open_plan
    from cyborg.study.power_setup import assume, lay_out

    sizes, found = sorted(set(groups or (6, 12, 24))), list[Studies]()
    with open_plan(protocol, None, stimuli) as plan:
        assumed = assume(plan, participants, effect or (), effect_sd, decoder_auc, machine_accuracy)
        layouts = [lay_out(plan, assumed, sizes[-1], n) for n in sorted(set(trials or [0]))]
    with power_files(out, found, sizes):
        typer.echo("\n".join(results_text.assumed_lines(layouts[0], assumed, studies, seed)))
        with progress_bar("Simulating studies", studies * len(layouts)) as advance:
            found += (
                simulate_studies(each, assumed, studies, seed, workers, advance) for each in layouts
            )
        typer.echo("\n".join(results_text.result_lines(found, sizes, assumed)))
    if out:
        typer.echo(f"{out}\n{out.with_suffix('.svg')}")
