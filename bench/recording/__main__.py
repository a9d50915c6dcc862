"""Records the paper's networks in every mode over WiFi and cellular links, on a simulated GPU.

Writes results.json, tables.md, delay.svg and commits.svg. Exits with 1 if a target is missed.
"""
import argparse
import json
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bench import networks
from bench.cloud import BUILD, machine
from bench.recording import charts, report, shapers
from bench.recording.commits import predicted_commits
from bench.recording.measure import Bench
from bench.recording.paper import TABLE_1
from bench.recording.results import Results
from bench.recording.targets import targets


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench.recording", description=__doc__)
    parser.add_argument("--quick", action="store_true",
                        help="MNIST alone, and the paper's modes once")
    parser.add_argument("--networks", nargs="+", choices=TABLE_1, default=list(TABLE_1))
    parser.add_argument("--shaper", choices=shapers.SHAPERS,
                        help="default: netem where this kernel and user have it, else user")
    parser.add_argument("--repeats", type=int, default=3, help="of the paper's modes")
    parser.add_argument("--stream-repeats", type=int, default=9)
    parser.add_argument("--parallel", type=int, default=8, help="slow runs at a time")
    parser.add_argument("--output", type=Path, default=BUILD / "results" / "recording")
    parser.add_argument("--report-only", action="store_true", help="from an earlier results.json")
    args = parser.parse_args()
    if args.quick:
        args.networks, args.repeats, args.stream_repeats = ["mnist"], 1, 5
    if min(args.repeats, args.stream_repeats, args.parallel) < 1:
        parser.error("counts start at 1")
    return args


def stranger(network: str) -> str:
    """A small network that is not this one."""
    return "squeezenet" if network == "mnist" else "mnist"


def measure(args: argparse.Namespace, folder: Path) -> dict[str, Any]:
    shaper = args.shaper or ("netem" if shapers.host_has_netem() else "user")
    print(f"Links: {shapers.SHAPERS[shaper]}", file=sys.stderr)
    with ExitStack() as stack:
        bench = Bench(folder, shaper, stack)
        commits = {}
        for network in {*args.networks, *map(stranger, args.networks)}:
            networks.pack(network, folder)
        lanes = [bench.open_lane(args.networks[0]) for _ in range(2)]
        for network in args.networks:
            bench.measure_first_runs(network, stranger(network))
            bench.measure_stream(lanes[0], network, args.stream_repeats)
            bench.measure_added_delay(lanes, network, args.stream_repeats)
            bench.record(bench.plan(network), "--mode", "mds", "--trace", str(folder / "trace"))
            commits[network] = predicted_commits(folder / "trace")
        lanes += [bench.open_lane(args.networks[0]) for _ in range(2, args.parallel)]
        bench.measure_paper_modes(lanes[:args.parallel], args.networks, args.repeats)
    return {"version": 1, "machine": machine(), "links": shapers.SHAPERS[shaper],
            "runs": bench.runs, "predicted_commits": commits}


def main() -> int:
    args = parse_arguments()
    args.output.mkdir(parents=True, exist_ok=True)
    saved = args.output / "results.json"
    if not args.report_only:
        with tempfile.TemporaryDirectory() as folder:
            saved.write_text(json.dumps(measure(args, Path(folder)), indent=1) + "\n")
    measured = json.loads(saved.read_text())
    results = Results(measured["runs"])
    text = (f"Machine: {measured['machine']}. Links: {measured['links']}. The GPU is simulated "
            f"(`--sim timing`).\n\n{report.markdown(results)}")
    (args.output / "tables.md").write_text(text)
    charts.delay_chart(results, args.output / "delay.svg")
    charts.commit_chart(measured["predicted_commits"], args.output / "commits.svg")
    print(text)
    return int(not all(target.met for network in results.networks
                       for target in targets(results, network)))


if __name__ == "__main__":
    sys.exit(main())
