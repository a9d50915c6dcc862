// Unpacks an input whose elements have BITS bits. Of 64, the low 32 are kept.
T element(int i) {
#if BITS == 64
    return words[2 * i];
#else
    int word = words[quotient(i, 32 / BITS)];
    int shift = rest(i, 32 / BITS) * BITS;
    int bits = word >> shift & (1 << BITS) - 1;
    return T(DECODED);
#endif
}
