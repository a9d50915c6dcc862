"""Kernels for which Mesa makes buffers of its own, adds to them between jobs, or would reuse them.

Each runs several times, with shared variables in between, whose buffer is the size of a job's
uniforms.
"""
import json

import numpy as np
import pytest

from harness import V3D, body_of

LANES, ROUNDS = 64, 4
TABLES = np.arange(2 * 40).reshape(2, 40) ** 3 + 1
LIVE = 96  # values at once, for which no GPU has the registers
HEAD = f"""layout(local_size_x = {LANES}) in;
layout(std430, binding = 0) buffer Y {{ uint y[]; }};
layout(std430, binding = 1) readonly buffer K {{ uint k[]; }};
#define AT gl_LocalInvocationIndex
"""
KERNELS = {
    **{f"table{number}": f"const uint table[] = uint[]({', '.join(f'{x}u' for x in table)});\n"
       f"void main() {{ y[AT] += table[y[AT] % {len(table)}u]; }}"
       for number, table in enumerate(TABLES)},
    "mirror": f"shared uint tile[{LANES}];\n"
              f"void main() {{ tile[AT] = y[AT]; barrier(); y[AT] = tile[{LANES - 1}u - AT]; }}",
    "constant": "void main() { y[AT] ^= k[AT]; }",
    "spill": f"void main() {{ uint all[{LIVE}];\n"
             f"for (uint i = 0u; i < {LIVE}u; i++) all[i] = y[AT] * i + AT;\n"
             f"all[k[AT] % {LIVE}u] = 7u; y[AT] += all[y[AT] % {LIVE}u]; }}",
}


def expected():
    at = np.arange(LANES, dtype=np.uint32)
    y, k = np.zeros(LANES, np.uint32), at * 5
    for _ in range(ROUNDS):
        for table in TABLES.astype(np.uint32):
            y = y + table[y % len(table)]
        y = y[::-1]
        y = y ^ k
        y = y + np.where(y % LIVE == k % LIVE, 7, y * (y % LIVE) + at).astype(np.uint32)
    return y


@pytest.mark.long
@pytest.mark.parametrize("gpu", ["sim:g57-mt8192", V3D])
def test_the_answer_is_right_and_the_recording_the_same_in_every_mode(cody, gpu):
    for name, source in KERNELS.items():
        (cody.folder / f"{name}.comp").write_text(f"{HEAD}{source}\n")
    (cody.folder / "plan.json").write_text(json.dumps({
        "version": 1,
        "buffers": {"y": {"role": "output", "type": "uint32", "shape": [LANES]},
                    "k": {"role": "constant", "type": "uint32", "shape": [LANES],
                          "values": list(range(0, 5 * LANES, 5))}},
        "kernels": {name: f"{name}.comp" for name in KERNELS},
        "dispatches": ROUNDS * [{"kernel": name, "groups": [1],
                                 "args": [{"update": "y"}, {"read": "k"}]} for name in KERNELS]}))
    for mode in "stream", "naive", "md":
        cody("record", "plan.json", "-o", f"{mode}.cody", "--gpu", gpu, "--fresh", "--mode", mode)
        assert body_of(cody.folder / f"{mode}.cody") == body_of(cody.folder / "stream.cody")
    cody("replay", "stream.cody", "--gpu", gpu, "--output-dir", "out")
    assert np.array_equal(np.load(cody.folder / "out" / "y.npy"), expected())
