"""What the recording path is held to. Each target is a measured figure and the most it may be."""
from statistics import median
from typing import Iterator, NamedTuple

from bench.recording.paper import TABLE_1
from bench.recording.results import Results
from bench.recording.shapers import LINKS

# Round trips that the count leaves out: TCP's, TLS's, and the hello there with the signature back.
HANDSHAKES = 3
SLOPE_TOLERANCE = 0.15


class Target(NamedTuple):
    name: str
    figure: float
    limit: float

    @property
    def met(self) -> bool:
        return self.figure <= self.limit


def print_targets(targets: list[Target]) -> bool:
    """Returns whether all are met."""
    print("\n| Measure | Figure | At most | Met |\n|---|--:|--:|---|")
    for target in targets:
        print(f"| {target.name} | {target.figure:.2f} | {target.limit:.2f} "
              f"| {'yes' if target.met else 'NO'} |")
    return all(target.met for target in targets)


def round_trips(results: Results, network: str) -> Iterator[Target]:
    yield Target("round trips, with history", results.trips(network, "stream"), 2)
    yield Target("round trips, network not seen before",
                 results.trips(network, "unseen", "loopback"), 2)
    yield Target("round trips, no history", results.trips(network, "no-history", "loopback"), 30)
    for mode, base in (("md", "m"), ("mds", "md")):
        yield Target(f"round trips, {mode} / {base}",
                     results.trips(network, mode) / results.trips(network, base), 0.6)
    for mode in ("m", "md", "mds"):
        counted = results.trips(network, mode) + HANDSHAKES
        yield Target(f"{mode}: slope's distance from the count",
                     abs(results.slope(network, mode) / counted - 1), SLOPE_TOLERANCE)


def delays(results: Results, network: str) -> Iterator[Target]:
    for link in ("wifi", "cellular"):
        yield Target(f"{link}: added delay less transfer, in RTT",
                     median(results.added_trips(network, link)), 6)
        yield Target(f"{link}: added delay / naive's",
                     median(results.added(network, f"{link}-pair", link)) /
                     median(results.added(network, "naive", link)), 0.03)
    size = results.median(network, "stream", "bytes")
    yield Target("bytes / the paper's OursM", size / (TABLE_1[network].m_mb * 1e6), 0.1)


def robustness(results: Results, network: str) -> Iterator[Target]:
    def ratio(case: str, figure: str) -> float:
        return results.median(network, case, figure) / results.median(network, "stream", figure)

    extra = 2 * LINKS["cellular"].rtt + results.median(network, "mispredicted", "restore_seconds")
    turns = zip(results.values(network, "mispredicted", "seconds"),
                results.values(network, "stream", "seconds"), strict=True)
    yield Target("GPU locked / executing", results.median(network, "stream", "gpu_locked_seconds") /
                 results.median(network, "stream", "gpu_busy_seconds"), 1.5)
    yield Target("last job mispredicted: time less a restore and 2 RTT / time",
                 median((wrong - extra) / right for wrong, right in turns), 2)
    yield Target("ten times the jobs: time", ratio("ten-times", "seconds"), 11)
    yield Target("ten times the jobs: bytes", ratio("ten-times", "bytes"), 11)
    yield Target("ten times the jobs: round trips", ratio("ten-times", "blocking_round_trips"), 1)


def targets(results: Results, network: str) -> list[Target]:
    return [*round_trips(results, network), *delays(results, network),
            *robustness(results, network)]
