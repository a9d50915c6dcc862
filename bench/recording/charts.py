"""Charts after the paper's Figures 7 (recording delay) and 8 (what speculation covers)."""
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from bench.recording.report import MODES
from bench.recording.results import Results
from bench.recording.shapers import LINKS

COLOURS = ["#9e9e9e", "#e69f00", "#56b4e9", "#0072b2", "#009e73"]
matplotlib.rcParams.update({"svg.hashsalt": "cody", "svg.fonttype": "none"})


def label(axes: Any, networks: list[str], title: str) -> None:
    axes.set_xticks(range(len(networks)), networks)
    axes.set_title(title, fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)


def delay_chart(results: Results, path: Path) -> None:
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, link in zip(panels, ("wifi", "cellular")):
        for index, mode in enumerate(MODES):
            medians = [results.median(network, mode, "seconds", link)
                       for network in results.networks]
            runs = [results.values(network, mode, "seconds", link) for network in results.networks]
            spread = [[m - min(r) for m, r in zip(medians, runs)],
                      [max(r) - m for m, r in zip(medians, runs)]]
            axes.bar([i + 0.17 * (index - 2) for i in range(len(medians))], medians, 0.17,
                     yerr=spread, color=COLOURS[index], label=mode, log=True)
        label(axes, results.networks, f"{link}: {LINKS[link].rtt_ms} ms, {LINKS[link].mbit} Mbit/s")
    panels[0].set_ylabel("recording time, s")
    panels[0].legend(ncol=len(MODES), frameon=False, loc="upper left", fontsize=9)
    figure.suptitle("Simulated GPU and link, emulated guest CPU; medians and ranges", fontsize=9)
    figure.savefig(path, metadata={"Date": None})


def commit_chart(commits: dict[str, dict[str, int]], path: Path) -> None:
    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    axes = figure.subplots()
    totals = [sum(kinds.values()) for kinds in commits.values()]
    bottom = [0.0] * len(commits)
    for colour, kind in zip(COLOURS, next(iter(commits.values()))):
        shares = [100 * kinds[kind] / total for kinds, total in zip(commits.values(), totals)]
        axes.bar(range(len(commits)), shares, 0.6, bottom, color=colour, label=kind)
        bottom = [below + share for below, share in zip(bottom, shares)]
    label(axes, [f"{network}\n({total})" for network, total in zip(commits, totals)],
          "Commits that mds predicted, by the driver's task (their number in brackets)")
    axes.set_ylabel("%")
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(path, metadata={"Date": None})
