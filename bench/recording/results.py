"""Medians and spreads over a benchmark's runs."""
from statistics import median
from typing import Any

from bench.recording.shapers import LINKS


class Results:
    def __init__(self, runs: list[dict[str, Any]]) -> None:
        self.runs = [dict(run, bytes=run["bytes_to_client"] + run["bytes_to_cloud"],
                          seconds_less_vm=run["seconds"] - run.get("vm_cpu_seconds", 0))
                     for run in runs]
        self.networks = list(dict.fromkeys(run["network"] for run in runs))

    def values(self, network: str, case: str, figure: str, link: str = "cellular") -> list[float]:
        return [run[figure] for run in self.runs
                if (run["network"], run["case"], run["link"]) == (network, case, link)]

    def median(self, network: str, case: str, figure: str, link: str = "cellular") -> float:
        return median(self.values(network, case, figure, link))

    def trips(self, network: str, case: str, link: str = "cellular") -> float:
        return self.median(network, case, "blocking_round_trips", link)

    def added(self, network: str, mode: str, link: str, figure: str = "seconds") -> list[float]:
        """The figure on the link less that on loopback, for the runs of each turn."""
        return [shaped - plain for shaped, plain in
                zip(self.values(network, mode, figure, link),
                    self.values(network, mode, figure, "loopback"), strict=True)]

    def slope(self, network: str, mode: str) -> float:
        """Time against RTT from WiFi to cellular, less the bytes' share: round trips, as timed."""
        def waiting(link: str) -> float:
            return (self.median(network, mode, "seconds", link) -
                    LINKS[link].transfer_seconds(self.median(network, mode, "bytes", link)))

        return (waiting("cellular") - waiting("wifi")) / (LINKS["cellular"].rtt - LINKS["wifi"].rtt)

    def spread(self, network: str, case: str, link: str) -> str:
        """Seconds, as "median (least to most)"."""
        seconds = self.values(network, case, "seconds", link)
        if not seconds:
            return ""
        digits = 2 if median(seconds) < 10 else 1
        return (f"{median(seconds):.{digits}f} "
                f"({min(seconds):.{digits}f}-{max(seconds):.{digits}f})")
