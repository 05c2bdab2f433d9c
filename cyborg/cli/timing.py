"""`timing`: a seat's display and amplifier lags, measured with a photodiode."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cyborg.cli.progress import progress_bar
from cyborg.util.errors import InputError, refusal

if TYPE_CHECKING:
    from cyborg.protocol.rig import Rig, Seat
    from cyborg.room.timing.lags import Timing


def timing(
    rig_file: Annotated[Path, typer.Option("--rig", metavar="RIG", help="The rig's YAML file.")],
    name: Annotated[
        str | None,
        typer.Option("--seat", metavar="NAME", help="Needed if several seats have a photodiode."),
    ] = None,
    flashes: Annotated[int, typer.Option(min=10, max=500, help="Each takes 0.6 s.")] = 40,
    most_spread_ms: Annotated[
        float, typer.Option(min=0, max=100, help="Refuse lags with a larger standard deviation.")
    ] = 4.0,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Simulate the hardware. Leaves the rig as it is.")
    ] = False,
    rehearsal: Annotated[
        bool,
        typer.Option(
            "--rehearsal",
            help="Accept no vertical sync, and a played stream. Leaves the rig as it is.",
        ),
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="YAML", help="Put the lags into a new copy of the rig instead."),
    ] = None,
) -> None:
    """Measure a seat's monitor and amplifier lags with a photodiode, and store them in the rig."""
    from cyborg.protocol.loading import load
    from cyborg.protocol.rig import Rig
    from cyborg.room.timing.rig_file import store, with_lags, with_remark

    rig = load(Rig, rig_file)
    seat = _seat(rig, rig_file, name, simulate)
    if out and (out.exists() or not out.parent.is_dir()):
        raise refusal("choose a new file in a folder that exists", out)
    from cyborg.room.timing.measure import Request, measure

    request = Request(rig, seat, flashes, most_spread_ms, simulate, rehearsal)
    try:
        with progress_bar("Flashing", flashes) as advance:
            found = measure(request, typer.echo, advance)
    except InputError as error:
        raise refusal(f"{seat.name}: {str(error).removeprefix(f'{seat.name}: ')}") from error
    kind = "a simulation" if simulate else "a rehearsal"
    lags_ms = _report(seat, found, "" if request.for_real else f" in {kind}", simulate)
    if out:
        content = with_lags(rig_file, seat.name, lags_ms)
        remark = f"The lags of {seat.name} come from {kind}: not for real sessions."
        with out.open("xb") as file:
            file.write(content if request.for_real else with_remark(content, remark))
    elif request.for_real:
        store(rig_file, with_lags(rig_file, seat.name, lags_ms))
    else:
        typer.echo(f"Nothing was stored, since this was {kind}.")
        return
    typer.echo(f"Stored in {out or rig_file}.")
    if seat.host and request.for_real:
        typer.echo(
            f"Sessions use the operator's rig: copy the lag_ms lines above into {seat.name} there."
        )


def _seat(rig: "Rig", file: Path, name: str | None, simulate: bool) -> "Seat":
    named = [seat for seat in rig.seats if name is None or seat.name.lower() == name.lower()]
    if not named:
        names = ", ".join(seat.name for seat in rig.seats)
        raise refusal(f"there is no seat {name}; the seats are {names}", file)
    fitted = [seat for seat in named if seat.eeg and (seat.eeg.photodiode or simulate)]
    if not fitted:
        raise refusal(
            f"{name or 'every seat'} lacks a photodiode; name its channel under eeg, as in "
            "photodiode: AUX1",
            file,
        )
    if len(fitted) > 1:
        names = ", ".join(seat.name for seat in fitted)
        raise refusal(f"seats are measured one at a time; choose among {names} with --seat", file)
    seat = fitted[0]
    if not simulate:
        return seat
    assert seat.eeg
    here = {"fullscreen": False, "screen": 0, "x_display": None}
    monitor = seat.monitor.changed(**here)
    eeg = seat.eeg.changed(photodiode=seat.eeg.photodiode or "AUX1")
    return seat.changed(monitor=monitor, eeg=eeg)


def _report(seat: "Seat", found: "Timing", where: str, simulated: bool) -> dict[str, float]:
    """Print what was found, and return the lags to store by section."""
    lags_ms = {"monitor": found.monitor_lag_ms}
    typer.echo(f"{seat.name}{where}:\n  light after the flip: {found.light}")
    if found.trigger:
        typer.echo(f"  trigger after the flip: {found.trigger}")
        lags_ms["eeg"] = found.eeg_lag_ms
    else:
        typer.echo(
            "Without triggers, only the sum of the monitor's and the amplifier's lag is known. "
            f"eeg.lag_ms stays {found.eeg_lag_ms:g} and the monitor gets the rest, so scenes are "
            "placed rightly; clicks still rest on eeg.lag_ms."
        )
    if simulated:
        from cyborg.room.timing.simulated_light import AMPLIFIER_LAG_MS, MONITOR_LAG_MS

        typer.echo(
            f"The simulated monitor lags by {MONITOR_LAG_MS:g} ms, and the amplifier by "
            f"{AMPLIFIER_LAG_MS:g} ms."
        )
    typer.echo(f"\n  - name: {seat.name}")
    for section, lag_ms in lags_ms.items():
        typer.echo(f"    {section}:\n      lag_ms: {lag_ms:g}")
    typer.echo()
    return lags_ms
