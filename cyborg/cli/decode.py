"""`decode`: confidences from any EEG recording."""

import math
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cyborg.cli.options import ChannelNames
from cyborg.cli.progress import progress_bar
from cyborg.util.errors import refusal

if TYPE_CHECKING:
    from cyborg.exchange.decode import Cut, Decoded
    from cyborg.exchange.events.table import TrialEvent

_LABELS = "Labels with commas between, or none. By default they are looked for."
_NO_VOTES = (
    "The table does not say which button was pressed. Where one answer is right more often, the "
    "button's own EEG passes for confidence, and the AUC is too high. Name the button's column "
    "with --column vote=NAME."
)
_DEAD = "most channels are flat, railed, not a number or in the wrong unit"


def decode(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="XDF, or anything that MNE reads.")
    ],
    events: Annotated[
        Path,
        typer.Option(
            metavar="TABLE",
            help="BIDS events, PsychoPy's CSV, or onset, response_time, correct, vote.",
        ),
    ],
    train: Annotated[int, typer.Option(min=1, metavar="N", help="Learn from the first N trials.")],
    out: Annotated[Path, typer.Option(metavar="CSV", help="A row for each later trial.")],
    decoder: Annotated[
        str, typer.Option(help="default, paper for the published method, or a plugin's name.")
    ] = "default",
    stream: Annotated[str | None, typer.Option(help="An XDF stream's name or source_id.")] = None,
    channels: ChannelNames = None,
    earlobes: Annotated[str | None, typer.Option(help=_LABELS)] = None,
    eyes: Annotated[str | None, typer.Option(help=_LABELS)] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="SITE", help="What it was recorded against, such as FCz.")
    ] = None,
    unit: Annotated[
        Literal["microvolts", "millivolts", "volts", "nanovolts"] | None,
        typer.Option(help="What the samples really are, if the file is wrong about it."),
    ] = None,
    onsets: Annotated[
        Literal["clock", "samples"] | None,
        typer.Option(help="Whether onsets count the time of gaps. By default markers tell."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=NAME",
            help="The events' column for onset, response_time, correct, vote, truth, trial, "
            "response_start or response_at. NAME/1000 reads ms. With rating=NAME, the decoder "
            "learns ratings. Repeatable.",
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Only these rows are trials. Repeatable."),
    ] = None,
    responses: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="These rows are the responses. Repeatable."),
    ] = None,
    right: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="What stands for a right answer. Repeatable."),
    ] = None,
    present: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="One button, among over two codes. Repeatable."),
    ] = None,
    first_onset: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The first trial's onset in the recording."),
    ] = None,
) -> None:
    """Train on a recording's first trials, and give each later one its chance of being right."""
    from cyborg.exchange import decode as offline
    from cyborg.exchange.events.columns import TableOptions
    from cyborg.exchange.events.placing import place_events
    from cyborg.exchange.events.table import read_event_table
    from cyborg.exchange.recordings import open_recording
    from cyborg.exchange.recordings.selection import eeg_channels
    from cyborg.exchange.recordings.summary import channel_lines, time_lines
    from cyborg.util.files.drafts import result_file, starts_with
    from cyborg.util.plugins import DECODER

    if reason := DECODER.why_not(decoder.lower()):
        raise refusal(reason)
    if not math.isfinite(first_onset or 0):
        raise refusal("--first-onset takes a number of seconds")
    repeatable = (given or () for given in (column, where, responses, right, present))
    table = read_event_table(events, TableOptions(*repeatable))
    if train >= len(table.events):
        raise refusal(f"it has {len(table.events)} trials, so --train {train} leaves none", events)
    opened = open_recording(recording)
    for warning in opened.warnings:
        typer.echo(warning, err=True)
    chosen = eeg_channels(
        opened, stream, _labels(channels), _labels(earlobes), _labels(eyes), unit, reference
    )
    track, montage = chosen.track, chosen.montage
    settings = offline.settings_for(decoder, montage.rate_hz)
    settings = offline.for_ratings(settings, table.events) if table.has_ratings else settings
    placed, counted = place_events(opened, track, table, onsets, first_onset)
    with result_file(out, starts_with(",".join(offline.COLUMNS))) as draft:
        with progress_bar("Decoding") as advance:
            cut = offline.cut_answers(track, placed, montage, settings, advance)
            if cut.dead and not cut.answers:
                message = f"in every epoch, {_DEAD}; if the unit is wrong, give it with --unit"
                raise refusal(message, recording)
            if cut.broken and not cut.answers:
                message = "no trial's epoch lies within one segment"
                raise refusal(f"{message}. {' '.join(time_lines(track))}", recording)
            results = offline.decode(cut, table.events, train, montage, settings)
        offline.write_decoded(draft, results)
    typer.echo("\n".join(channel_lines(chosen, "--channels") + time_lines(track) + table.remarks))
    typer.echo(
        f"{counted} {len(cut.answers)} trials have an epoch"
        + (f"; {len(cut.broken)} lie at a gap or an end" if cut.broken else "")
        + (f"; {len(cut.dead)} have dead EEG" if cut.dead else "")
        + "."
    )
    _tell_of_dead_eeg(cut, placed)
    _report(out, results, None if table.has_votes else _NO_VOTES)


def _labels(text: str | None) -> list[str] | None:
    if text is None:
        return None
    return [] if text.lower() == "none" else [label.strip() for label in text.split(",")]


def _tell_of_dead_eeg(cut: "Cut", trials: "list[TrialEvent]") -> None:
    for is_dead, run in groupby(sorted([*cut.answers, *cut.dead]), set(cut.dead).__contains__):
        spell = [trials[index] for index in run]
        if is_dead:
            typer.echo(
                f"From trial {spell[0].trial} ({spell[0].onset_s:.1f} s) to trial "
                f"{spell[-1].trial} ({spell[-1].onset_s:.1f} s), {_DEAD}: neither decoded nor "
                "learnt from."
            )
    if counts := Counter(name for answer in cut.answers.values() for name in answer.dead):
        listed = ", ".join(f"{name} in {count}" for name, count in counts.most_common())
        typer.echo(f"Left out as dead: {listed} of {len(cut.answers)} epochs.")


def _report(out: Path, results: "list[Decoded]", caveat: str | None) -> None:
    """`caveat` goes with the AUC."""
    import numpy as np

    from cyborg.odds import auc, is_high, stratified_auc

    counts = Counter(result.status for result in results)
    typer.echo(f"{out}: {', '.join(f'{count} {status}' for status, count in counts.items())}")
    for failure in dict.fromkeys(result.failure for result in results if result.failure):
        typer.echo(failure, err=True)
    if counts.keys() != {"decoded"}:
        typer.echo("What is not decoded has the training trials' base rate.")
    judged = [
        result
        for result in results
        if result.status == "decoded" and result.event.correct is not None
    ]
    if rated := [each for each in judged if None not in (each.rating_evidence, each.event.rating)]:
        rows = ((each.rating_evidence, each.event.rating, each.event.vote or 0) for each in rated)
        evidence, ratings, votes = np.array(list(rows), float).T
        (within,), _ = stratified_auc(evidence, is_high(ratings, votes), votes == 1)
        typer.echo(f"High against low ratings of one answer, from the EEG alone: AUC {within:.3f}")
    correct = [bool(each.event.correct) for each in judged]
    if len(set(correct)) == 2:
        both, eeg = ([getattr(e, name) for e in judged] for name in ("p_correct", "eeg_evidence"))
        typer.echo(f"AUC {auc(both, correct):.3f}; from the EEG alone {auc(eeg, correct):.3f}")
        if caveat:
            typer.echo(caveat)
