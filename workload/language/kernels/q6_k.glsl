// Q6_K: sixteen streams of 16 weights. 32 words hold their nibbles, 16 their upper two bits, and
// four their signed scales.
#define RUNS 4
#define PAIRS 2
#define STEPS 4
#define PLACE(run, pair, side) (32 * (run >> 1) + 4 * (run & 1) + 8 * pair + 16 * side)

void seek(inout Block b, int run, int pair) {
    b.low = b.at + 64 * (run >> 1) + 16 * (run & 1) + 32 * pair;
    b.high = b.at + 16 * run;
}

void load_head(inout Block b) {}

// At the top of a signed byte, six bits less 32 are four times themselves, and need no offset.
vec4 quant(Block b, int run, int pair, int side, int j, int e) {
    uvec4 u = LOW(j), high = HIGH(32 + j);
    EACH_ROW u[r] = (side == 0 ? u[r] << 2 : u[r] >> 2) & 0x3c3c3c3cu | (high[r] ^ 0xaaaaaaaau) << 6 - 2 * pair - 4 * side & 0xc0c0c0c0u;
    return signed_byte_of(u, e);
}

vec4 scale_of(Block b, int run, int pair, int side) {
    uvec4 four = WORD((run & 2) + 48 + side);
    return .25 * scales_of(b) * signed_byte_of(four >> 8 * (run & 1), 2 * pair);
}
