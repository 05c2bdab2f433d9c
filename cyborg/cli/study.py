"""`init`, `check` and `schema`: the files that a lab edits."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cyborg.cli.options import ProtocolFile, RigFile, StimulusFolder, data_kind
from cyborg.cli.progress import progress_bar
from cyborg.util.errors import Fault, refusal


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="New, or empty.")],
    stimuli: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Your own pictures: with a table of their answers, with a subfolder for each "
            "answer, or as a stimulus set. You may name the table instead.",
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=NAME", help="That table's column for image, answer, block or target."
        ),
    ] = None,
    template: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A design: advice, matching, dyads, delayed, partner or neurofeedback.",
        ),
    ] = None,
    advice_accuracy: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="With advice or matching: write the votes of a machine that is right this often.",
        ),
    ] = None,
) -> None:
    """Start a study: a protocol, a rig and drawn stimuli or your own, all ready to be edited."""
    from cyborg.study.templates import SCENES, create_drawn_study

    people = 3
    if column and not stimuli:
        raise refusal("--column is for the table of --stimuli; add that, or drop this")
    if template and stimuli:
        raise refusal("a template draws its own stimuli; drop --stimuli, and change its set later")
    if template:
        from cyborg.study.templates import create_from_template, find_template

        design = find_template(template)
        with progress_bar("Drawing scenes", design.scenes) as advance:
            right = create_from_template(folder, template, advice_accuracy, advance)
        holds, people = f"protocol.yaml, rig.yaml and {design.scenes} drawn scenes", design.people
        holds += f", with advice that is right on {right:.1%} of the scored ones" if right else ""
    elif advice_accuracy is not None:
        raise refusal("--advice-accuracy needs --template advice or matching; add one")
    elif stimuli:
        from cyborg.stimuli.own_pictures import ROLES
        from cyborg.study.own_study import create_own_study
        from cyborg.util.tables.csv_rows import named_columns

        columns = named_columns(column or (), ROLES)
        typer.echo("\n".join(create_own_study(folder, stimuli, columns, progress_bar)))
        holds, people = f"protocol.yaml and rig.yaml, for the pictures of {stimuli}", 1
    else:
        with progress_bar("Drawing scenes", SCENES) as advance:
            create_drawn_study(folder, advance)
        holds = f"protocol.yaml, rig.yaml and {SCENES} drawn scenes"
    codes = " ".join(f"P{number:02}" for number in range(1, people + 1))
    typer.echo(
        f"{folder} now holds {holds}. From there, try:\n"
        "  cyborg preview protocol.yaml\n"
        "  cyborg check protocol.yaml --rig rig.yaml --simulate\n"
        f"  cyborg run protocol.yaml --rig rig.yaml --participants {codes} --simulate"
    )


def check(
    protocol: ProtocolFile,
    rig: RigFile = None,
    stimuli: StimulusFolder = None,
    blink: Annotated[
        bool,
        typer.Option("--blink", help="Also let each person blink, to show whose cap is whose."),
    ] = False,
    simulate: Annotated[
        bool,
        typer.Option("--simulate", help="Try the rig on simulated amplifiers, with no window."),
    ] = False,
    rehearsal: Annotated[
        bool, typer.Option("--rehearsal", help="Allow `cyborg play`, and any display.")
    ] = False,
    in_full: Annotated[
        bool,
        typer.Option("--plan", help="Write the design and its analysis for a preregistration."),
    ] = False,
) -> None:
    """List every fault of a protocol and its stimuli, or the plan. With a rig, try the room."""
    from cyborg.protocol.loading import load
    from cyborg.protocol.reference import stale_schema
    from cyborg.protocol.rig import Rig
    from cyborg.study.futile_plans import judge_plan
    from cyborg.study.plan import Faults, open_plan
    from cyborg.study.plan_text import describe_plan
    from cyborg.study.register import Register

    faults = Faults()
    room = faults.attempt(lambda: load(Rig, rig)) if rig else None
    if blink and not rig:
        faults.append(Fault("a blink test needs the room; name it with --rig"))
    with open_plan(protocol, room, stimuli, faults) as plan:
        for warning in judge_plan(plan, protocol):
            typer.echo(warning, err=True)
        if stale := stale_schema(protocol.parent):
            typer.echo(stale, err=True)
        study = Register.beside(protocol, plan.protocol.name, data_kind(simulate, rehearsal))
        typer.echo(
            "\n".join(describe_plan(replace(plan, began_in_format_1=study.began_in_format_1)))
        )
        if in_full:
            from cyborg.study.admission import facts_of
            from cyborg.study.preregistration import plan_paragraphs

            for paragraph in plan_paragraphs(plan.protocol, facts_of(plan)):
                typer.echo(f"\n{paragraph}")
        if rig:
            from cyborg.cli.rig_check import check_room

            check_room(plan, rig, protocol.parent, data_kind(simulate, rehearsal), blink)
    typer.echo("No faults found.", err=in_full)


def schema(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the schemas go.")] = Path(),
    reference: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write every setting as Markdown.")
    ] = None,
) -> None:
    """Write the JSON Schemas with which editors complete and check a protocol and a rig."""
    from cyborg.protocol.reference import reference_page, schemas

    out.mkdir(parents=True, exist_ok=True)
    files = {out / name: text for name, text in schemas().items()}
    if reference and reference.suffix != ".md":
        raise typer.BadParameter("name a .md file", param_hint="--reference")
    for path, text in (files | ({reference: reference_page()} if reference else {})).items():
        path.write_text(text, encoding="utf-8", newline="\n")
        typer.echo(path)
