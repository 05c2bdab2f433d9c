"""Arguments that several commands share, and the rule that an option is given once."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from cyborg.util.errors import refusal

if TYPE_CHECKING:
    from cyborg.storage.folder import DataKind

ProtocolFile = Annotated[Path, typer.Argument(metavar="PROTOCOL", help="The protocol's YAML file.")]
RigFile = Annotated[Path | None, typer.Option("--rig", metavar="RIG", help="The rig's YAML file.")]
StimulusFolder = Annotated[
    Path | None,
    typer.Option("--stimuli", metavar="SET", help="A stimulus set, instead of the protocol's."),
]
SessionOut = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="The session's folder: new, or empty.")
]
SessionPath = Annotated[Path, typer.Argument(metavar="SESSION", help="A session's folder.")]
Headless = Annotated[
    bool, typer.Option("--headless", help="Open no window or browser, and start at once.")
]
ChannelNames = Annotated[
    str | None,
    typer.Option(
        metavar="NAMES", help="All channels in order, as Fp1,Fp2,...; or some, as Fp1=Ch1,Cz=Ch5."
    ),
]
Teammates = Annotated[
    list[Path] | None,
    typer.Option(
        "--teammates",
        metavar="SESSION",
        help="Seat its people by their recorded answers; SESSION/sub-ID for one. May be repeated.",
    ),
]


class EachOptionOnce(TyperGroup):
    """Commands that refuse a second value for an option, where Typer would drop the first."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _untype_flags(self, ctx)
        super().format_help(ctx, formatter)

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        _refuse_repeats(command, ctx, rest)
        return name, command, rest


class PlainHelp(TyperCommand):
    """A command whose help gives flags no type, and leaves hidden arguments out of its usage."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _untype_flags(self, ctx)
        super().format_help(ctx, formatter)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [
            piece.strip("{}") for piece in super().collect_usage_pieces(ctx) if piece != "[]..."
        ]


def _untype_flags(command: Any, ctx: Any) -> None:
    for option in command.get_params(ctx):
        if isinstance(option, TyperOption) and option.is_flag:
            option.metavar = ""


def _refuse_repeats(command: Any, parent: Any, args: list[str]) -> None:
    # Resilient parsing leaves every other mistake to the command's own parsing.
    context = command.context_class(command, parent=parent, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(list(args))
    for option in given:
        single = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
        if single and (count := given.count(option)) > 1:
            raise refusal(f"{option.opts[0]} is given {count} times, but takes one value; keep one")
    if isinstance(command, TyperGroup) and rest and (inner := command.commands.get(rest[0])):
        _refuse_repeats(inner, context, rest[1:])


def data_kind(simulate: bool, rehearsal: bool, pilot: bool = False) -> "DataKind":
    """Return the kind of data that a command's flags ask for."""
    return "simulated" if simulate else "rehearsal" if rehearsal else "pilot" if pilot else "real"
