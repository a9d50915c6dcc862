"""Usage: cody exec -- python3 -m bench.opencl.caller FOLDER CASE...

Has a library do each case twice, and leaves the second time's result and counts in FOLDER.
"""
import os
import shutil
import sys
from pathlib import Path

import numpy as np

from bench.opencl.cases import cases


def main() -> None:
    folder, counts, known = Path(sys.argv[1]), os.environ["CODY_SIM_COUNTS"], cases()
    for name in sys.argv[2:]:
        for _ in range(2):
            os.truncate(counts, 0)
            result = known[name].theirs(*known[name].inputs().values())
        np.save(folder / f"{name}.npy", result)
        shutil.copy(counts, folder / f"{name}.jsonl")


if __name__ == "__main__":
    main()
