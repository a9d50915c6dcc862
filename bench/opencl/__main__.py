"""Unmodified OpenCL programs: their start against rusticl's, and their kernels against cody's.

Prints the figures, and their ratios beside the targets. Exits with 1 if one is missed.
"""
import argparse
import tempfile
from pathlib import Path

from bench.cloud import machine
from bench.gpu_work import end_with, print_table
from bench.opencl import start
from bench.opencl.cases import WRAPPED, cases
from bench.opencl.counts import Counter
from bench.simboard import DEFAULT_PROFILE

START_TARGET, COUNT_TARGET = 0.2, 1.0

Ratio = tuple[str, float, float]  # a measure, its ratio and its target


def time_starts(folder: Path, profile: str, rounds: int) -> list[Ratio]:
    with start.recorded(folder, profile, list(start.PROGRAMS)) as board:
        found = {name: start.measure(board, name, rounds) for name in start.PROGRAMS}
    print(f"\nSeconds to the first result, on a simulated {profile} and an emulated CPU; "
          f"{machine()}")
    print_table(" | ".join(["Program", "rusticl, cold", "rusticl", *start.PATHS]),
                [[name, *(f"{time:.2f}" for time in (cold, rusticl, *cody.values()))]
                 for name, (cold, rusticl, cody) in found.items()])
    return [(f"Second start of {name} on {gpu}, over rusticl's", time / starts.rusticl,
             START_TARGET) for name, starts in found.items() for gpu, time in starts.cody.items()]


def count_instructions(folder: Path, profile: str) -> list[Ratio]:
    counter, known = Counter(folder, f"sim:{profile}"), cases()
    counter.call_libraries(list(known))
    found = {name: (counter.theirs(name), counter.ours(name, case)) for name, case in known.items()}
    print(f"\nCounted by the simulation {counter.gpu}. No board has timed these.")
    print_table("Work | Through the driver: jobs | Instructions | As a plan: jobs | Instructions",
                [[known[name].words, *(f"{number:,}" for number in (*theirs, *ours))]
                 for name, (theirs, ours) in found.items()])
    return [(f"cody's instructions, over those of {known[name].words}",
             ours.instructions / theirs.instructions, COUNT_TARGET)
            for name, (theirs, ours) in found.items() if name != WRAPPED]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.opencl", description=__doc__)
    parser.add_argument("--only", choices=["start", "counts"])
    parser.add_argument("--gpu", default=DEFAULT_PROFILE, metavar="PROFILE")
    parser.add_argument("--rounds", type=int, default=5, help="second starts on each stack")
    parser.add_argument("--folder", type=Path, help="keeps the recordings for a later run")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("give one round or more")
    ratios = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        if options.only != "counts":
            ratios += time_starts(folder, options.gpu, options.rounds)
        if options.only != "start":
            ratios += count_instructions(folder, options.gpu)
    end_with(ratios)


if __name__ == "__main__":
    main()
