"""Plans of one hand-written kernel, which writes the uint32 vector `y` and may use a scratch."""
import struct

from varint import varints

OUTPUT, SCRATCH, UINT32, GLSL, READ, WRITTEN = 3, 4, 12, 1, 1, 2


def one_kernel(code, words, groups=1, scratch_words=4):
    source = ("#version 310 es\nlayout(std430, binding = 0) buffer Y { uint y[]; };\n"
              "layout(std430, binding = 1) buffer T { uint t[]; };\n" + code)
    return (b"CODYPLAN" + struct.pack("<I", 1) + varints(2, 1, 1)
            + varints(OUTPUT, UINT32, 1, words) + b"y\0"
            + varints(SCRATCH, UINT32, 1, scratch_words) + b"t\0"
            + varints(GLSL) + b"kernel\0" + source.encode() + b"\0"
            + b"\0" + varints(0, groups, 1, 1, 0, 0, 0, 2)
            + varints(0, 0, 4 * words, READ | WRITTEN, 1, 0, 4 * scratch_words, READ | WRITTEN)
            + varints(0))  # arguments


ENDLESS = one_kernel("layout(local_size_x = 1) in;"
                     "void main() { while (y[1] == 0u) atomicAdd(y[0], 1u); }", 4)
