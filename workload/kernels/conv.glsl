// Convolution of a staged input, so nothing is out of bounds. An invocation keeps TILE pixels by
// WIDTH blocks of output channels in registers. Its pixels lie LANES apart, so that neighbouring
// invocations touch neighbouring vec4s, and a workgroup reads the filter in step.
const int BLOCKS = (C + 3) / 4;
const int OUT_BLOCKS = (M + 3) / 4;

// Past the end, an invocation repeats the last pixel, which is cheaper than to diverge.
int pixel(int t) { return min(int(gl_GlobalInvocationID.x) + t * LANES, N * volume(OUT) - 1); }
int image(int p) { return N > 1 ? quotient(p, volume(OUT)) : 0; }

void main() {
    int panel = int(gl_WorkGroupID.y);
    int group = GROUPS > 1 ? int(gl_WorkGroupID.z) : 0;
    int start[TILE];
    vec4 sum[TILE * WIDTH];
    for (int t = 0; t < TILE; t++) {
        int n = image(pixel(t));
        int p = pixel(t) - n * volume(OUT);
        start[t] = (n * GROUPS + group) * BLOCKS * volume(IN) +
                   (IN == OUT ? p : offset(place(p, OUT) * STRIDE, IN));
        for (int j = 0; j < WIDTH; j++) sum[t * WIDTH + j] = vec4(0);
    }
    int k = (panel * GROUPS + group) * volume(KERNEL) * BLOCKS * 4 * WIDTH;
    // One loop over taps and blocks, with a bound that the compiler cannot unroll.
    for (int i = 0; i < volume(KERNEL) * BLOCKS * int(gl_NumWorkGroups.z) / GROUPS; i++) {
        int tap = volume(KERNEL) > 1 ? quotient(i, BLOCKS) : 0;
        int from = (i - tap * BLOCKS) * volume(IN) + offset(place(tap, KERNEL) * DILATION, IN);
        vec4 v[TILE];
        for (int t = 0; t < TILE; t++) v[t] = x[start[t] + from];
        for (int c = 0; c < min(C, 4); c++) {
            for (int j = 0; j < WIDTH; j++) {
                vec4 f = w[k + c * WIDTH + j];
                for (int t = 0; t < TILE; t++) sum[t * WIDTH + j] += f * v[t][c];
            }
        }
        k += 4 * WIDTH;
    }
    for (int j = 0; j < WIDTH; j++) {
        int block = (FIRST + panel) * WIDTH + j;
        if (OUT_BLOCKS % WIDTH == 0 || block < OUT_BLOCKS) {
            for (int t = 0; t < TILE; t++) {
                int n = image(pixel(t));
                int row = (n * GROUPS + group) * OUT_BLOCKS + block;
                put((row - n) * volume(OUT) + pixel(t), row, sum[t * WIDTH + j]);
            }
        }
    }
}
