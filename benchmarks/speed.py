"""Time each method's public `fit` beside its fastest peer, on two threads.

Each seed draws a wide, a square and a tall table, with their classes and levels. Needs the peers
that shared/peers/setup.sh installs.
"""

import sys
from dataclasses import dataclass, field, replace

import numpy as np
from common import SHAPES, fastest, geometric_mean, hardware, outside, parser, print_table

import featsieve

SIZES = {  # the least and most rows, and the same of columns
    "wide": ((100, 400), (10_000, 40_000)),
    "square": ((2_000, 6_000), (1_000, 3_000)),
    "tall": ((100_000, 300_000), (60, 150)),
}
CLASSES, LEVELS = (2, 8), (3, 8)
PICKS = 50
FIFTY = {"n_features": PICKS}


@dataclass
class Race:
    ours: str
    kind: str
    method: str
    peers: tuple = ("praznik",)
    options: dict = field(default_factory=dict)
    target: int | None = None  # the mean ratio to reach; races without one run on request
    same_picks: bool = False
    shapes: tuple = SHAPES
    repeat: int = 1  # of the peer

    @property
    def name(self):
        return f"{self.ours} ({self.kind})"


RACES = [
    Race("ReliefF", "floats", "relieff", ("fast-select",), FIFTY, 6, shapes=SHAPES[:2], repeat=2),
    Race("CMIM", "codes", "cmim", options=FIFTY, target=12, same_picks=True, repeat=3),
    Race("InfoGain", "codes", "ig", options=FIFTY, target=4, same_picks=True, repeat=5),
    Race("FCBF", "codes", "fcbf", target=12, same_picks=True, repeat=2),
    Race("JMI", "codes", "jmi", options=FIFTY, target=20, same_picks=True, repeat=2),
    Race("MDLDiscretizer", "floats", "mdl", ("weka",), target=30),
    Race("MRMR", "codes", "mrmr", options=FIFTY, target=40, same_picks=True, repeat=2),
    Race("CFS", "codes", "cfs", ("fast-select", "weka")),
    Race("RoughSetReduct", "codes", "reduct", ("scikit-rough",), {"search": "greedy"}),
    Race("ReliefF", "codes", "relieff", ("fast-select",), FIFTY, shapes=SHAPES[:2]),
    Race("MRMR", "floats", "mrmr", options=FIFTY, repeat=2),
    Race("RMFS", "floats", "mrmr", repeat=2),
    Race("SUP", "floats", "mrmr", repeat=2),
    Race("CCAReduct", "floats", "mrmr", repeat=2),
    Race("Sieve", "floats", "mrmr", repeat=2),
]


@dataclass
class Case:
    """A table of noise, with columns that follow the class and noisy copies of those."""

    shape: str
    floats: np.ndarray
    codes: np.ndarray  # the same values in bins of equal frequency
    y: np.ndarray

    @classmethod
    def drawn(cls, seed, shape):
        rng = np.random.default_rng([seed, SHAPES.index(shape)])
        size = (round(np.exp(rng.uniform(*np.log(ends)))) for ends in SIZES[shape])
        return cls.made(rng, shape, *size, *(rng.integers(a, b + 1) for a, b in (CLASSES, LEVELS)))

    @classmethod
    def made(cls, rng, shape, rows, columns, classes, levels):
        y, X = rng.permutation(np.arange(rows) % classes), rng.standard_normal((rows, columns))
        related, copies = min(50, columns * 3 // 10), min(100, columns * 3 // 10)
        places = rng.permutation(columns)
        first, second = places[:related], places[related : related + copies]
        means = rng.standard_normal((classes, related))
        means = (means - means.mean(axis=0)) / means.std(axis=0)
        X[:, first] += (means * np.linspace(0.7, 0.15, related))[y]
        X[:, second] *= rng.uniform(0.1, 0.6, copies)
        X[:, second] += X[:, rng.choice(first, copies)]
        codes = np.zeros(X.shape, np.int8)
        for edge in np.sort(X, axis=0)[np.arange(1, levels) * rows // levels]:
            codes += edge <= X
        return cls(shape, X, codes, y)

    def describe(self):
        return [*(f"{n:,}" for n in self.codes.shape), self.y.max() + 1, self.codes.max() + 1]


@dataclass
class Result:
    ours: float
    theirs: float
    is_capped: bool
    same_picks: bool

    def ratio(self):
        return self.theirs / self.ours


def time_ours(race, case):
    categorical = "all" if race.kind == "codes" else "auto"
    model = getattr(featsieve, race.ours)(categorical=categorical, n_jobs=2, **race.options)
    seconds, fitted = fastest(lambda: model.fit(getattr(case, race.kind), case.y))
    return seconds, getattr(fitted, "selected_", np.zeros(0)).tolist()


def time_peers(run_peer, race, case, cap, picks=PICKS):
    """The run of the fastest peer. A later one has only to beat the earlier."""
    X, best = getattr(case, race.kind), {"seconds": None, "selected": None}
    for peer in race.peers:
        command, limit = run_peer.worker_command(peer), best["seconds"] or cap
        run = run_peer.measure(command, race.method, X, case.y, picks, 2, race.repeat, limit)
        best = run if run["seconds"] else best
    return best


def race_on(run_peer, races, case, cap):
    results, peers = {}, {}
    for race in (race for race in races if case.shape in race.shapes):
        if (key := (race.method, race.kind)) not in peers:
            peers[key] = time_peers(run_peer, race, case, cap)
        (ours, picks), theirs = time_ours(race, case), peers[key]["seconds"]
        results[race.name] = Result(
            ours, theirs or cap, not theirs, peers[key]["selected"] == picks
        )
        print(case.shape, race.name, results[race.name], file=sys.stderr)
    return results


def race_small(run_peer, cap):
    """Milliseconds on a small table, against every Python peer."""
    case, rows = Case.made(np.random.default_rng(0), "small", 500, 50, 2, 5), []
    for race in RACES[:9]:
        race = replace(race, options={"n_features": 10} if race.options == FIFTY else race.options)
        for peer in (p for p in run_peer.PEERS[race.method] if p not in ("praznik", "weka")):
            alone = replace(race, peers=(peer,), repeat=3)
            theirs = time_peers(run_peer, alone, case, cap, 10)["seconds"]
            ours = time_ours(race, case)[0]
            times = f"{1e3 * ours:.1f}", f"{1e3 * theirs:.1f}", f"{theirs / ours:.1f}x"
            rows.append([race.name, peer, *times])
    print_table(["500 x 50", "peer", "ours, ms", "peer, ms", "ratio"], rows)


def mean_ratio(results):
    if not results:
        return ""
    mark = ">" * any(result.is_capped for result in results)
    return f"{mark}{geometric_mean([result.ratio() for result in results]):.1f}"


def times(result):
    if result is None:
        return ""
    return f"{1e3 * result.ours:,.1f} / {'>' * result.is_capped}{1e3 * result.theirs:,.0f}"


def report(races, seeds, results):
    """`results[seed, shape]` has the result of each race by its name."""
    rows = []
    for race in races:
        by_shape = [
            [results[seed, shape][race.name] for seed in seeds if shape in race.shapes]
            for shape in SHAPES
        ]
        every = [result for own in by_shape for result in own]
        compared = [result.same_picks for result in every if not result.is_capped]
        rows.append(
            [
                race.name,
                f"{' or '.join(race.peers)} {race.method}",
                *map(mean_ratio, [*by_shape, every]),
                race.target or "",
                mean_ratio([min(every, key=Result.ratio)]),
                f"{sum(compared)} of {len(compared)}" if race.same_picks else "",
            ]
        )
    print_table(["method", "peer", *SHAPES, "mean", "target", "worst", "same picks"], rows)
    for seed in seeds:
        rows = [
            [race.name, *(times(results[seed, shape].get(race.name)) for shape in SHAPES)]
            for race in races
        ]
        print_table([f"seed {seed}, ms: ours / peer", *SHAPES], rows)


def main():
    options = parser(__doc__)
    options.add_argument("--seeds", nargs="+", type=int, default=[0])
    options.add_argument("--only", nargs="+", help="class names, or 'others': those with no target")
    options.add_argument("--cap", type=float, default=15, help="seconds allowed for a peer's fit")
    options.add_argument("--small", action="store_true", help="a table of 500 x 50 instead")
    args = options.parse_args()
    run_peer = outside(args.shared / "peers", "run_peer")
    print(hardware(), end="\n\n")
    if args.small:
        return race_small(run_peer, args.cap)
    races = [race for race in RACES if race.target]
    if args.only:
        races = [r for r in RACES if {r.ours, "" if r.target else "others"} & set(args.only)]
    results, drawn = {}, []
    for seed in args.seeds:
        for shape in SHAPES:
            case = Case.drawn(seed, shape)
            drawn.append([seed, shape, *case.describe()])
            results[seed, shape] = race_on(run_peer, races, case, args.cap)
    print_table(["seed", "shape", "rows", "columns", "classes", "levels"], drawn)
    report(races, args.seeds, results)


if __name__ == "__main__":
    main()
