// A store that never happens. Four words at once are more than each of four threads may queue, so
// Mesa starts with two, of 64 registers. Otherwise it would first fail six times to do with 32.
void take_two_threads() {
    if (zero != 0) {
        for (int i = 0; i < 4; i++) y[i] = Y(0);
    }
}
