"""What sealing costs for SqueezeNet, beside raw AES-256-GCM and a Mali-G71's time for the network.

Usage: python3 -m bench.seal
"""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import networks
from bench.cloud import BUILD

G71_SECONDS = 0.054  # one SqueezeNet inference on a HiKey 960, as the CODY paper measured it
MAX_RATIO = 1.2
MAX_SHARE = 0.01
BASELINES = {"seal": "raw_seal", "unseal": "raw_unseal", "copy, unseal": "raw_unseal"}


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        plan = networks.pack("squeezenet", Path(folder))
        lines = subprocess.check_output([BUILD / "bench/seal-cost", plan])
    rows = {row["tensors"]: row for row in map(json.loads, lines.splitlines())}
    each_run = rows["inputs"], rows["outputs"]
    totals = {"weights, once": [rows["weights"]], "input and output": list(each_run)}
    worst = 0.0
    print(f"{'':18}{'bytes':>9}" + "".join(f"{way:>14}{'x raw':>7}" for way in BASELINES))
    for name, parts in totals.items():
        print(f"{name:18}{sum(part['bytes'] for part in parts):9}", end="")
        for way, baseline in BASELINES.items():
            taken, raw = (sum(part[key] for part in parts) for key in (way, baseline))
            worst = max(worst, taken / raw)
            print(f"{taken * 1e6:11.0f} us{taken / raw:7.2f}", end="")
        print()
    share = sum(row["seal"] + row["copy, unseal"] for row in each_run) / G71_SECONDS
    print(f"Both ends of an inference add {share:.2%} to a G71's {G71_SECONDS * 1e3:.0f} ms.")
    print(f"Targets: at most {MAX_RATIO} times raw, and under {MAX_SHARE:.0%}.")
    return int(worst > MAX_RATIO or share >= MAX_SHARE)


if __name__ == "__main__":
    sys.exit(main())
