"""An amplifier's LSL app that shares no code with cyborg. It ends when its input closes.

python sender.py MAKER SOURCE_ID [FILE.npz], where the file has microvolts at 1000 Hz by site.
A line of input is a mishap: railed, flat or noisy with a label; dead; battery; blinks; or mended.
"""

import select
import sys

import numpy as np
import pylsl
from makers import BATTERY_LOW, COUNTER, MAKERS

LOOPBACK_ONLY = """
[ports]
IPv6 = disable
PortRange = 128
[multicast]
ResolveScope = machine
MachineAddresses = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
[log]
level = -3
"""
FILE_HZ, BLINK_UV = 1000, 250


def outlet_of(maker, source_id):
    count = len(maker.electrodes) + len(maker.others)
    info = pylsl.StreamInfo(
        maker.name, maker.type, count, maker.rate_hz, maker.value_format, source_id
    )
    if maker.described is not None:
        holder = info.desc().append_child(maker.described) if maker.described else info.desc()
        for label in (*maker.electrodes, *maker.others):
            channel = holder.append_child("channel")
            own = maker.fields if label in maker.electrodes else {}
            for name, value in {"label": label, **own}.items():
                channel.append_child_value(name, value)
    return pylsl.StreamOutlet(info, max_buffered=30)


def scalp_of(maker, recorded, rng):
    """Return (samples, electrodes) against the reference. A site that the file lacks has noise."""
    length = len(next(iter(recorded.values()), range(20_000)))
    rows = (np.arange(length * maker.rate_hz // FILE_HZ) * FILE_HZ) // maker.rate_hz

    def at(site):
        known = site.lower() in recorded
        return recorded[site.lower()][rows] if known else rng.normal(0, 12, len(rows))

    scalp = np.column_stack([at(site) for site in maker.electrodes.values()])
    offsets_uv = 1e3 * rng.uniform(*maker.offsets_mv, len(maker.electrodes))
    return scalp + offsets_uv - (at(maker.reference)[:, None] if maker.reference else 0)


def suffer(maker, samples, mishaps, seconds, rng):
    """Change (samples, channels) in microvolts. `mishaps` has the second at which each began."""
    labels, sites = [*maker.electrodes, *maker.others], list(maker.electrodes.values())
    for (kind, *label), began_s in mishaps.items():
        columns = [labels.index(*label)] if label else slice(len(sites))
        if kind in ("railed", "flat", "dead"):
            samples[:, columns] = 1e3 * maker.range_mv if kind == "railed" else 0
        elif kind == "noisy":
            samples[:, columns] += rng.normal(0, 300, (len(samples), 1))
        elif kind == "battery":
            samples[:, labels.index("Trig1")] += BATTERY_LOW
        elif kind == "blinks":
            peaks = (seconds - began_s)[:, None] - np.arange(1, 7)
            wave = BLINK_UV * np.exp(-0.5 * (peaks / 0.06) ** 2).sum(axis=1, keepdims=True)
            samples[:, [sites.index("Fp1"), sites.index("Fp2")]] += wave


def send(maker, source_id, recorded):
    rng, outlet, count = (
        np.random.default_rng(0),
        outlet_of(maker, source_id),
        len(maker.electrodes),
    )
    scalp, mishaps, sent = scalp_of(maker, recorded, rng), {}, 0
    began = before = pylsl.local_clock()
    while True:
        wait_s = rng.uniform(0.02, 0.06) if maker.stamps == "burst" else 0.025
        if select.select([sys.stdin], [], [], wait_s)[0]:
            if not (words := tuple(sys.stdin.buffer.raw.readline().decode().split())):
                return
            mishaps = {} if words == ("mended",) else mishaps | {words: sent / maker.rate_hz}
        now = pylsl.local_clock()
        if not len(rows := np.arange(sent, int((now - began) * maker.rate_hz))):
            continue
        others = [rows if value == COUNTER else 0 * rows + value for value in maker.others.values()]
        samples = np.column_stack([scalp[rows % len(scalp)], *others])
        suffer(maker, samples, mishaps, rows / maker.rate_hz, rng)
        samples[:, :count] /= maker.microvolts
        samples = samples.astype(maker.value_format)
        if maker.stamps == "burst":
            for sample in samples:
                outlet.push_sample(sample.tolist())
        else:
            stamps = {"exact": began + rows[-1] / maker.rate_hz, "arrival": now, "before": before}
            outlet.push_chunk(samples, stamps[maker.stamps])
        sent, before = sent + len(rows), now


if __name__ == "__main__":
    pylsl.set_config_content(LOOPBACK_ONLY)
    name, source, *file = sys.argv[1:]
    send(MAKERS[name], source, dict(np.load(file[0])) if file else {})
