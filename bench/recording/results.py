"""Medians and spreads over a benchmark's runs."""
from statistics import median
from typing import Any

from bench.recording.shapers import LINKS


class Results:
    def __init__(self, runs: list[dict[str, Any]]) -> None:
        self.runs = [dict(run, bytes=run["bytes_to_client"] + run["bytes_to_cloud"])
                     for run in runs]
        self.networks = list(dict.fromkeys(run["network"] for run in runs))

    def values(self, network: str, case: str, figure: str, link: str = "cellular") -> list[float]:
        return [run[figure] for run in self.runs
                if (run["network"], run["case"], run["link"]) == (network, case, link)]

    def median(self, network: str, case: str, figure: str, link: str = "cellular") -> float:
        return median(self.values(network, case, figure, link))

    def trips(self, network: str, case: str, link: str = "cellular") -> float:
        return self.median(network, case, "blocking_round_trips", link)

    def added(self, network: str, case: str, link: str) -> list[float]:
        """The time on the link less that on loopback, for the runs of each turn."""
        return [shaped - plain for shaped, plain in
                zip(self.values(network, case, "seconds", link),
                    self.values(network, case, "seconds", "loopback"), strict=True)]

    def added_trips(self, network: str, link: str) -> list[float]:
        """What the link adds to `stream` beyond the transfer, in RTT, for each pair of runs."""
        transfer = LINKS[link].transfer_seconds(self.median(network, "stream", "bytes"))
        return [(added - transfer) / LINKS[link].rtt
                for added in self.added(network, f"{link}-pair", link)]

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
