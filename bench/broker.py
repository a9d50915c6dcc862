"""How fast two brokers on one PostgreSQL give 1,000 devices a key, and what each grant costs.

Usage: python3 -m bench.broker [DEVICES]

The devices are simulated: each attests and connects for itself, and has no GPU. They, the brokers
and the database share this machine. Exits with 1 if any device fails, or the ledger lacks one.
"""
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from bench.cloud import BUILD, CODY, ROOT
from bench.node import Broker, children, cpu_seconds, peak_mib
from bench.postgres import Postgres

MEASUREMENT = "c0" * 32


class Owner:
    """Has published `model.bundle` for the devices of one maker. All its brokers share a home."""

    def __init__(self, folder: Path, settings: str) -> None:
        self.folder, self.home, self.settings = folder, folder / "owner", settings
        self.home.mkdir(mode=0o700)
        (self.home / Broker.CONFIG).write_text(settings)
        self("fleet", "init", home="cloud")
        (folder / "root.crt").write_text(self("fleet", "root", home="cloud"))
        maker = self("seal", "key", "-o", "maker.key").strip()
        self("broker", "allow", "--anchor", maker, "--measurement", MEASUREMENT)
        self("broker", "publish", ROOT / "tests/formats/affine/plan.json", "--name", "model",
             "--broker", "127.0.0.1:1", "--cloud-root", "root.crt", "--allow-simulated",
             "-o", "model.bundle")

    def __call__(self, *arguments: str | Path, home: str = "owner") -> str:
        return subprocess.check_output([CODY, *arguments], cwd=self.folder, text=True,
                                       env={**os.environ, "CODY_HOME": str(self.folder / home)})

    def serve(self) -> Broker:
        return Broker(CODY, self.home, self.settings)

    def crowd(self, brokers: Sequence[Broker], count: int, at_once: int) -> "subprocess.Popen[str]":
        """Returns as they start to ask. Each then prints its id, its ms and its outcome."""
        crowd = subprocess.Popen(
            [BUILD / "bench/broker-devices", "model.bundle", "maker.key", MEASUREMENT, str(count),
             str(at_once), *(broker.address for broker in brokers)], cwd=self.folder, text=True,
            stdout=subprocess.PIPE)
        assert crowd.stdout and crowd.stdout.readline() == "ready\n"
        return crowd

    def holders(self) -> set[str]:
        return {lease["device"] for lease in json.loads(self("broker", "list", "--json"))["leases"]}


def cpu_of(pids: Sequence[int]) -> float:
    return sum(cpu_seconds(pid)[0] for pid in pids)


def measure(owner: Owner, brokers: Sequence[Broker], database: Postgres, count: int,
            at_once: int) -> bool:
    pids = [broker.pid for broker in brokers]
    backends = children(database.process.pid)
    before = cpu_of(pids), cpu_of(backends)
    with owner.crowd(brokers, count, at_once) as crowd:
        assert crowd.stdout
        started = time.monotonic()
        outcomes = [line.rstrip("\n").split(" ", 2) for line in crowd.stdout]
        seconds = time.monotonic() - started
    own, its = (1000 * (cpu_of(each) - was) / count for each, was in zip((pids, backends), before))
    granted = {device for device, _, outcome in outcomes if outcome == "granted"}
    lacking = granted - owner.holders()
    waits = sorted(float(ms) for _, ms, _ in outcomes)
    print(f"{at_once:7} {count - len(granted):8} {len(lacking):10} {count / seconds:8.0f} "
          f"{statistics.median(waits):9.0f} {waits[-1]:10.0f} {own:10.2f} {its:12.2f}")
    for failure in {outcome for _, _, outcome in outcomes} - {"granted"}:
        print("  ", failure)
    return len(granted) == count and not lacking


def main() -> int:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        database = Postgres(fsync=True)
        stack.callback(database.remove)
        owner = Owner(Path(folder), f"[store]\ndatabase = {database.uri}\n")
        brokers = [stack.enter_context(owner.serve()) for _ in range(2)]
        print(f"{count} devices, with times and each grant's CPU time in ms\n"
              "at once failures unrecorded grants/s median ms longest ms broker CPU database CPU")
        sound = all([measure(owner, brokers, database, count, at_once)
                     for at_once in (1, 32, min(count, 1000))])
        for broker in brokers:
            grants = broker.metric('broker_requests_total{result="granted"}')
            print(f"a broker made {grants:.0f} grants, in at most {peak_mib(broker.pid):.0f} MiB")
        size = subprocess.check_output(
            [database.programs / "psql", "-Atd", database.uri, "-c",
             "SELECT pg_total_relation_size('broker_leases') / count(*) FROM broker_leases"])
        print(f"a row of the ledger takes {int(size)} bytes, with its index")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
