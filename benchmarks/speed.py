"""Time each method's public `fit` beside its fastest peer, on two threads.

Needs the peers that shared/peers/setup.sh installs. Each case is timed three ways in turn: the
peer, ours, and ours with numba held to AVX2.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace

import numpy as np
from common import SHAPES, fastest, geometric_mean, hardware, outside, parser, print_table

import featsieve

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}


@dataclass
class Race:
    ours: str
    kind: str
    method: str
    peers: tuple = ("praznik",)
    options: dict = field(default_factory=dict)
    shapes: tuple = SHAPES
    same_picks: bool = False
    repeat: int = 3

    @property
    def name(self):
        return f"{self.ours} ({self.kind})"


RACES = [
    Race("MRMR", "codes", "mrmr", options={"n_features": 50}, same_picks=True),
    Race("CMIM", "codes", "cmim", options={"n_features": 50}, same_picks=True),
    Race("JMI", "codes", "jmi", options={"n_features": 50}, same_picks=True),
    Race("InfoGain", "codes", "ig", options={"n_features": 50}, same_picks=True),
    Race("FCBF", "codes", "fcbf", same_picks=True, repeat=2),
    Race("CFS", "codes", "cfs", ("fast-select", "weka"), repeat=1),
    Race("ReliefF", "floats", "relieff", ("fast-select",), {"n_features": 50}, SHAPES[:2]),
    Race("ReliefF", "codes", "relieff", ("fast-select",), {"n_features": 50}, SHAPES[:2], repeat=1),
    Race("MDLDiscretizer", "floats", "mdl", ("weka",), repeat=1),
    Race("RoughSetReduct", "codes", "reduct", ("scikit-rough",), {"search": "greedy"}, repeat=1),
    Race("MRMR", "floats", "mrmr", options={"n_features": 50}),
    Race("RMFS", "floats", "mrmr"),
    Race("SUP", "floats", "mrmr"),
    Race("CCAReduct", "floats", "mrmr"),
    Race("Sieve", "floats", "mrmr"),
]


def time_ours(race, X, y):
    categorical = "all" if race.kind == "codes" else "auto"
    model = getattr(featsieve, race.ours)(categorical=categorical, n_jobs=2, **race.options)
    seconds, fitted = fastest(lambda: model.fit(X, y))
    return seconds, getattr(fitted, "selected_", np.zeros(0)).tolist()


def serve():
    """The AVX2 worker: a line in, a time out."""
    for line in sys.stdin:
        number, X, y = json.loads(line)
        print(time_ours(RACES[number], np.load(X), np.load(y))[0], flush=True)


def race_all(races, shared, cap, folder, worker):
    workloads, run_peer = (outside(shared / "peers", name) for name in ("workloads", "run_peer"))
    results, passes = {race.name: [] for race in races}, []
    for shape in SHAPES:
        for classes in (2, 10):
            floats, codes, y, _ = workloads.make(shape, classes)
            inputs, peers = {"floats": floats, "codes": codes, "y": y}, {}
            for name, array in inputs.items():
                np.save(f"{folder}/{name}.npy", array)
            passes.append([fastest(X.max)[0] for X in (floats, codes)])
            for race in (race for race in races if shape in race.shapes):
                X, key = inputs[race.kind], (race.method, race.kind)
                if key not in peers:
                    limit = cap
                    for peer in race.peers:  # a later peer has only to beat the earlier one
                        command = run_peer.worker_command(peer)
                        run = run_peer.measure(
                            command, race.method, X, y, 50, 2, race.repeat, limit
                        )
                        if run["seconds"] or key not in peers:
                            peers[key], limit = run, run["seconds"] or cap
                seconds, picks = time_ours(race, X, y)
                paths = (f"{folder}/{name}.npy" for name in (race.kind, "y"))
                print(json.dumps([RACES.index(race), *paths]), file=worker.stdin, flush=True)
                peer, narrow = peers[key], float(worker.stdout.readline())
                same = peer["selected"] == picks if race.same_picks else None
                results[race.name].append((peer["seconds"], seconds, narrow, same))
                print(shape, classes, race.name, *results[race.name][-1], file=sys.stderr)
    return results, np.array(passes)


def race_small(shared):
    """Milliseconds on the small workload, against every Python peer."""
    workloads, run_peer = (outside(shared / "peers", name) for name in ("workloads", "run_peer"))
    (floats, codes, y, _), rows = workloads.make("small", 2), []
    for race in {race.method: race for race in reversed(RACES[:10])}.values():
        X = floats if race.kind == "floats" else codes
        race = replace(race, options={k: 10 if v == 50 else v for k, v in race.options.items()})
        for peer in (p for p in run_peer.PEERS[race.method] if p not in ("praznik", "weka")):
            theirs = run_peer.measure(run_peer.worker_command(peer), race.method, X, y, 10)
            ours, seconds = time_ours(race, X, y)[0], theirs["seconds"]
            times = f"{1e3 * ours:.1f}", f"{1e3 * seconds:.1f}", f"{seconds / ours:.1f}x"
            rows.append([race.name, peer, *times])
    print_table(["500 x 50", "peer", "ours, ms", "peer, ms", "ratio"], rows[::-1])


def report(races, results, passes, cap):
    cases = [f"{shape} {classes}" for shape in SHAPES for classes in (2, 10)]
    ratios, times = [], []
    for race in races:
        peer, ours, narrow, same = zip(*results[race.name], strict=True)
        mark = ">" * (None in peer)
        theirs = np.array([seconds or cap for seconds in peer])
        ratios.append(
            [
                race.name,
                f"{' or '.join(race.peers)} {race.method}",
                f"{mark}{geometric_mean(theirs / ours):.1f}x",
                f"{min(theirs / ours):.1f}x",
                f"{mark}{geometric_mean(theirs / narrow):.1f}x",
                f"{sum(same)} of {len(same)}" if race.same_picks else "",
            ]
        )
        pairs = zip(ours, peer, theirs, strict=True)
        cells = [f"{1e3 * a:,.1f} / {'>' * (not b)}{1e3 * c:,.0f}" for a, b, c in pairs]
        times.append([race.name, *cells, *[""] * (len(cases) - len(cells))])
    for kind, column in zip(("floats", "codes"), passes.T, strict=True):
        times.append([f"one pass, `X.max()` ({kind})", *(f"{1e3 * s:.1f}" for s in column)])
    print(hardware(), end="\n\n")
    print_table(["method", "peer", "mean", "worst case", "mean, AVX2", "same picks"], ratios)
    print_table(["ms: ours / peer", *cases], times)


def main():
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", help="class names")
    options.add_argument("--cap", type=float, default=20, help="seconds allowed for a peer's fit")
    options.add_argument("--small", action="store_true", help="the small workload instead")
    options.add_argument("--serve", action="store_true", help="used by the script itself")
    args = options.parse_args()
    if args.serve:
        return serve()
    if args.small:
        return race_small(args.shared)
    races = [race for race in RACES if not args.only or race.ours in args.only]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, __file__, "--serve"], env=os.environ | AVX2, **pipes
        ) as w,
    ):
        report(races, *race_all(races, args.shared, args.cap, folder, w), args.cap)


if __name__ == "__main__":
    main()
