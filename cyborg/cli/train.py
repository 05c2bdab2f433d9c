"""`train`: a lab's prior from its earlier sessions."""

from pathlib import Path
from typing import Annotated

import typer

from cyborg.cli.progress import progress_bar
from cyborg.util.errors import refusal


def train(
    sessions: Annotated[list[Path], typer.Argument(metavar="SESSION...", help="Their folders.")],
    out: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="A new file, such as lab.npz.")
    ] = None,
    protocol: Annotated[
        Path | None,
        typer.Option(metavar="YAML", help="Train for this one's decoder, not the first session's."),
    ] = None,
    leave_one_out: Annotated[
        bool,
        typer.Option("--leave-one-out", help="Score each person by a decoder of the others alone."),
    ] = False,
) -> None:
    """Learn a prior for new and returning people, which a protocol's learning.prior can name."""
    from cyborg.protocol.loading import load
    from cyborg.protocol.protocol import Protocol
    from cyborg.storage.folder import SessionFolder
    from cyborg.storage.models import LAB, encode
    from cyborg.study.train import train as learn
    from cyborg.util.files.drafts import result_file, write_whole

    if not (out or leave_one_out):
        raise refusal("name the model's file with --out, or only measure with --leave-one-out")
    folders = [SessionFolder.open(path) for path in sessions]
    settings = (load(Protocol, protocol) if protocol else folders[0].protocol).decoder
    if leave_one_out:
        from cyborg.study.train import transfer, transfer_lines

        with progress_bar("Leaving each person out") as advance:
            scores = transfer(folders, settings, advance)
        typer.echo("\n".join(transfer_lines(scores, folders[0].info.data)))
    if out is None:
        return
    # Never replaced: a study's earlier sessions may have started from it.
    with result_file(out, lambda path: False) as draft:
        with progress_bar("Learning") as advance:
            prior = learn(folders, settings, advance)
        write_whole(draft, encode(prior))
    for folder in folders:
        folder.note_use("a trained prior", out)
    made = prior.description
    own = [code for code in made.decoded if code != LAB]
    decoders = (
        f"a decoder ({settings.engine}) for new people" if LAB in made.decoded else "no decoder"
    )
    typer.echo(
        f"{out}, from {made.data} data: the records of {len(made.voters)} people, {decoders}"
        + (f", and their own for {', '.join(own)}" if own else "")
    )
