"""ldgpu beside the installed peers on the CPU, in one run.

    python -m benchmarks.suite [-o DIR] [beamforming scoring simulation methods observers]

Writes ``suite.json`` and ``suite.png``, and prints the table of docs/performance.md.
"""

import argparse
import json
from functools import partial
from pathlib import Path

import numpy as np

import ldgpu
from benchmarks import cpu_peers, observers, simulation_peers
from benchmarks.comparison import Contest, Entry, relative_error, run_contest
from benchmarks.workloads import PEER_TOLERANCE, PLANE_WAVES, Workload, scoring_workload
from ldgpu.backends.cpu.device import Cpu
from ldgpu.beamforming.methods.catalogue import FIVE
from ldgpu.report.figures import COLOURS, new_figure, save_figure
from ldgpu.workflows.measuring import FLOPS_PER_POINT, peak_flops
from tests import oracle


def beamforming():
    for name, load, targets in (
        ("FSA, 1 frame", Workload(), (10, 6)),
        ("FSA, 8 frames", Workload(frames=8), (30, 20)),
        ("PW, 1 frame", Workload(transmits=PLANE_WAVES, pixels=256), (2, None)),
    ):
        vbeam, esdiva = (
            partial(cpu_peers.vbeam, load.iq, load.grid),
            partial(cpu_peers.esdiva, load.rf, load.grid),
        )
        peers = {
            "vbeam": Entry(vbeam, load.error, PEER_TOLERANCE, repeats=3),
            "esdiva": Entry(esdiva, partial(load.error, part=np.real), PEER_TOLERANCE, repeats=3),
        }
        facts = {"points": load.points, "folded": False}
        folded = facts | {"folded": load.transmits is None}
        yield Contest(f"{name}: das", load.ours("das"), peers, targets[0], folded)
        yield Contest(
            f"{name}: das from RF", load.ours("das", data=load.rf), peers, targets[0], folded
        )
        if folded["folded"]:
            unfolded = load.ours(["das", "compound:subapertures=1"])
            yield Contest(f"{name}: das, unfolded", unfolded, peers, None, facts)
        yield Contest(f"{name}: five methods", load.ours(FIVE), peers, targets[1], facts)


def scoring():
    arguments, error = scoring_workload()
    ours = Entry(lambda: partial(ldgpu.gcnr, *arguments, device="cpu"), error, 0.015, repeats=9)
    loop = Entry(partial(cpu_peers.histogram_loop, *arguments), error, 0.015)
    yield Contest("gCNR of 4,096 images", ours, {"np.histogram loop": loop}, 5)


def simulation():
    """Peers get some of the same scatterers and transmits, and their time is scaled up.

    Each result is checked by its DAS image of those few, against ldgpu's.
    """
    probe, phantom = ldgpu.Probe.preset("L12-3v"), ldgpu.LesionPhantom(0)
    random, grid = np.random.default_rng(0), Workload().grid
    count = phantom.count(ldgpu.Simulation(phantom, probe).acoustics)
    places, amplitudes = random.uniform(*phantom.extent, (count, 3)), random.standard_normal(count)

    def few(number, transmits):
        """Scatterers, and one minus the correlation of the image of their echoes with ours."""
        some = ldgpu.Scatterers(places[:number], amplitudes[:number])
        ours = ldgpu.simulate(some, probe, ldgpu.SyntheticAperture(transmits), device="cpu")
        expected = ldgpu.beamform(ours, grid, device="cpu")["das"].ravel()
        image = partial(ldgpu.beamform, grid=grid, device="cpu")
        return some, lambda data: 1 - np.corrcoef(image(data)["das"].ravel(), expected)[0, 1]

    def speckle_error(data):
        inner = ldgpu.beamform(data, grid, f_number=0, device="cpu")["das"][0, 20:-20, 20:-20]
        return abs(1 / (inner / inner.mean(axis=1, keepdims=True)).std() - 1.88)

    whole = ldgpu.Scatterers(places, amplitudes)
    ours = Entry(lambda: partial(ldgpu.simulate, whole, probe, device="cpu"), speckle_error, 0.08)
    firing, number = [40, 80], 5000
    some, error = few(number, firing)
    scale = count / number * len(probe) / len(firing)
    peers = {
        name: Entry(partial(partial, run, some, probe, elements=firing), error, 0.1, scale, 1)
        for name, run in (
            ("esdiva", simulation_peers.esdiva_echoes),
            ("pymust", simulation_peers.pymust_echoes),
        )
    }
    yield Contest("Phantom simulation", ours, peers, 2000, {"scatterers": count})


def methods():
    """Minimum variance on one plane wave, since ultraspy adapts each transmit by itself."""
    load = Workload(transmits=ldgpu.PlaneWaves([0]))
    data, grid = load.iq, ldgpu.Grid(load.grid.x[72:136], load.grid.z[72:136])
    signals = oracle.focus(data, ldgpu.Grid(grid.x[::16], grid.z), 0)

    def mv(length, rows):
        method = {"mv": ldgpu.MV(subarray=length, kernel_wavelengths=rows / 4)}
        expected = oracle.mv(*signals, rows, length)

        def error(images):
            return relative_error(images[..., ::16], expected)

        def call():
            return ldgpu.beamform(data, grid, method, f_number=0, device="cpu")["mv"]

        ustb = partial(cpu_peers.ustb_minimum_variance, data, grid, length, rows // 2)
        peers = {"ustb": Entry(ustb, error, 0.01, repeats=3)}
        if rows == 1:
            ultraspy = partial(cpu_peers.ultraspy_minimum_variance, data, grid, length)
            peers["ultraspy"] = Entry(ultraspy, error, 0.3, repeats=3)
        name = f"mv, 64 x 64 pixels, subarrays of {length}, {rows} row{'s' * (rows > 1)}"
        return Contest(name, Entry(lambda: call, error, 1e-3), peers, 2)

    yield from (mv(32, 1), mv(64, 1), mv(32, 5))


def ideal_observers():
    def error(performance):
        return abs(performance.proportion_correct - 0.8)

    exact, pairs = Entry(lambda: observers.exact_point, error, 0.005), 400
    sampled = partial(observers.sampled_point, pairs)
    peers = {
        "own conjugate gradients": Entry(lambda: sampled, error, 0.06, observers.PAIRS / pairs, 1)
    }
    yield Contest("RF observer, one exact point", exact, peers, 100)


GROUPS = {
    "beamforming": beamforming,
    "scoring": scoring,
    "simulation": simulation,
    "methods": methods,
    "observers": ideal_observers,
}


def table_row(record):
    ours, peer = record["ldgpu"], record["peers"].get(record.get("best_peer"))
    rate = f"{record['points'] / ours['seconds'] / 1e9:.1f}" if "points" in record else ""
    cells = [
        record["name"] + " (folded)" * record.get("folded", False),
        "{:.3g} [{:.3g}, {:.3g}]".format(*(ours[key] for key in ("seconds", "fastest", "slowest"))),
        rate,
        f"{record['share_of_limit']:.0%}" if rate else "",
        f"{ours['peak_bytes'] / 1e6:.0f}",
        f"{record['best_peer']}: {peer['seconds']:,.5g}" if peer else "none ran",
        f"**{record['ratio']:,.1f}**" if peer else "",
        f"{record['target']:,}" if record["target"] else "",
    ]
    return f"| {' | '.join(cells)} |"


def chart(records):
    rated = [record for record in records if "ratio" in record][::-1]
    figure = new_figure(8.5, 1.2 + 0.3 * len(rated))
    axes = figure.add_subplot(xscale="log", xlabel="times faster than the fastest peer")
    names, ratios = ([record[key] for record in rated] for key in ("name", "ratio"))
    axes.barh(names, ratios, color=COLOURS[0])
    targets = [record["target"] or np.nan for record in rated]
    for name, ratio, end in zip(names, ratios, np.fmax(ratios, targets), strict=True):
        axes.text(1.08 * end, name, f"{ratio:,.1f}", size="small", va="center")
    axes.plot(
        targets, names, "|", color=COLOURS[4], markersize=13, markeredgewidth=2.5, label="target"
    )
    axes.set(xlim=(1, 4 * max(ratios)), ylim=(-0.6, len(rated) - 0.4))
    axes.legend(frameon=False)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=list(GROUPS))
    parser.add_argument("-o", "--output", type=Path, default=Path("benchmark-results"))
    arguments, device, records, timed = parser.parse_args(), Cpu(), [], {}
    flops = peak_flops(device)
    print(f"{device.name}, {flops / 1e9:.0f} GFLOP/s in a matrix product\n")
    print("| workload | seconds | G points/s | of limit | MB | fastest peer, s | ratio | target |")
    print("|---" * 8 + "|")
    for contest in (contest for group in arguments.groups for contest in GROUPS[group]()):
        records.append(record := run_contest(contest, device, timed))
        if "points" in record:
            computed = record["points"] / (2 if record["folded"] else 1)
            record["share_of_limit"] = (
                computed * FLOPS_PER_POINT / record["ldgpu"]["seconds"] / flops
            )
        print(table_row(record), flush=True)
    for name, failure in {(n, p.get("failure")) for r in records for n, p in r["peers"].items()}:
        if failure:
            print(f"\n{name} was left out. {failure}")
    arguments.output.mkdir(parents=True, exist_ok=True)
    machine = {"ldgpu_version": ldgpu.__version__, "device": device.name, "peak_flops": flops}
    (arguments.output / "suite.json").write_text(
        json.dumps(machine | {"records": records}, indent=1)
    )
    if any("ratio" in record for record in records):
        save_figure(chart(records), arguments.output / "suite.png", overwrite=True)


if __name__ == "__main__":
    main()
