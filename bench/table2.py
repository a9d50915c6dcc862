"""Replay against the stock stack, Mesa and panfrost, on the same simulated board and GPU.

Usage: python3 -m bench.table2 [--gpu PROFILE] [--crypto sodium|openssl] [--rounds N] [--runs N]
                               [NETWORK...]

Start-up runs from exec until the weights are in GPU memory, with all files in the page cache and
Mesa's shader cache off. Inference is the median after a first run, with the GPU kept between runs
as the stock stack keeps it, and also with the GPU given up after each. Memory is the peak resident
set during inference, which for neither stack holds GPU memory.
"""
import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench import networks
from bench.cloud import CODY, machine
from bench.simboard import DEFAULT_PROFILE, Board

SLOW = 60  # keeps the longest job within panfrost's timeout


class Figures(NamedTuple):
    start: float  # milliseconds, as are the next two
    weights: float
    inference: float
    mib: float


def prepare(folder: Path, name: str, profile: str) -> None:
    model, image = networks.write(name, folder)
    np.load(image).tofile(folder / "input")
    for command in (f"pack {model.name} -o plan --weights-out weights",
                    f"record plan -o recording --gpu sim:{profile} --sim timing"):
        subprocess.run([CODY, *command.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL,
                       env=dict(os.environ, CODY_HOME=str(folder / "home")))
    model.unlink()
    names = subprocess.check_output(["openssl", "x509", "-in", folder / "home/local/root.crt",
                                     "-noout", "-ext", "subjectAltName"], text=True)
    (folder / "root").write_bytes(bytes.fromhex(re.findall(r"signing-root:(\w+)", names)[0]))


def measure(board: Board, stack: str, runs: int, variables: str = "") -> Figures:
    """Leaves the outputs in the file `output` of the board's folder."""
    driver, file = ("panfrost", "plan") if stack == "stock" else ("cody-gpu", "recording")
    board.bind(driver)
    report = json.loads(board(
        "echo 1 >/proc/sys/vm/compact_memory\n"  # softmali is slower on scattered pages
        "cd /tmp; export MESA_SHADER_CACHE_DISABLE=true\n"
        f"{variables} ./table2-{stack} {file} weights input /share/output {runs + 1}",
        timeout=3600))
    scale = 1000 * SLOW
    return Figures(report["start"] * scale, report["weights"] * scale,
                   statistics.median(report["runs"][1:]) * scale, report["kib"] / 1024)


def compare(board: Board, crypto: str, rounds: int, runs: int) -> list[Figures]:
    """The stacks take turns, so that a change in the host's load falls on both."""
    board("cp plan recording weights input root /cody/table2-* /tmp")
    ways = ("stock", ""), (crypto, "STACK_SHARES_GPU=1"), (crypto, "")
    found, outputs = [], set()
    for stack, variables in ways * rounds:
        found.append(measure(board, stack, runs, variables))
        outputs.add((board.folder / "output").read_bytes())
    if len(outputs) > 1:
        raise SystemExit("the two stacks' outputs differ")
    if complaints := board.complaints():
        raise SystemExit(complaints[0])
    return [Figures(*medians) for medians in np.median(np.reshape(found, (rounds, 3, -1)), 0)]


def row(name: str, stock: Figures, sharing: Figures, replay: Figures) -> str:
    pairs = [(stock.start + stock.weights, replay.start + replay.weights),
             (stock.start, replay.start), (stock.inference, replay.inference),
             (stock.inference, sharing.inference)]
    cells = [f"{ours:,.0f} / {theirs:,.0f} ({ours / theirs:.1%})" for theirs, ours in pairs]
    cells.append(f"{replay.mib:.1f} / {stock.mib:.0f} ({replay.mib / stock.mib:.1%})")
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NETWORK", default=list(networks.NETWORKS))
    parser.add_argument("--gpu", default=DEFAULT_PROFILE)
    parser.add_argument("--crypto", choices=["sodium", "openssl"], default="sodium",
                        help="the library with which the replayer checks the signature")
    parser.add_argument("--rounds", type=int, default=5, help="starts of each stack")
    parser.add_argument("--runs", type=int, default=3, help="timed inferences in each round")
    args = parser.parse_args()
    if set(args.names) - set(networks.NETWORKS) or min(args.rounds, args.runs) < 1:
        parser.error(f"give one run or more, of some of {', '.join(networks.NETWORKS)}")
    print(f"Replay / stock stack, on a simulated {args.gpu} and an emulated CPU; {machine()}\n\n"
          "| Network | Start-up, ms | Before the weights, ms | Inference, ms "
          "| Giving the GPU up after each, ms | CPU memory, MiB |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Board(
            Path(folder), args.gpu, ["--slow", str(SLOW), "--memory", "3072"]) as board:
        for name in args.names:
            prepare(board.folder, name, board.profile)
            print(row(name, *compare(board, args.crypto, args.rounds, args.runs)), flush=True)


if __name__ == "__main__":
    main()
