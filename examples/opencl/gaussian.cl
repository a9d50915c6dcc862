/* Solves A x = b for N unknowns, by Gaussian elimination with partial pivoting. */
#define WIDTH (N + 1) /* of the working matrix, whose last column is b */

kernel void augment(global const float *a, global const float *b, global float *m)
{
    int column = get_global_id(0), row = get_global_id(1);

    if (column < WIDTH && row < N)
        m[row * WIDTH + column] = column < N ? a[row * N + column] : b[row];
}

/* One workgroup brings the largest entry of column `step` onto the diagonal. */
kernel void pivot(global float *m, global float *factors, local int *rows, int step)
{
    int self = get_local_id(0), best = step;
    global const float *column = m + step;

    for (int row = step + self; row < N; row += GROUP)
        if (fabs(column[row * WIDTH]) > fabs(column[best * WIDTH]))
            best = row;
    rows[self] = best;
    for (int reach = GROUP / 2; reach; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (self < reach &&
            fabs(column[rows[self + reach] * WIDTH]) > fabs(column[rows[self] * WIDTH]))
            rows[self] = rows[self + reach];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    best = rows[0];
    for (int at = step + self; at < WIDTH; at += GROUP) {
        float kept = m[step * WIDTH + at];

        m[step * WIDTH + at] = m[best * WIDTH + at];
        m[best * WIDTH + at] = kept;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int row = step + 1 + self; row < N; row += GROUP)
        factors[row] = column[row * WIDTH] / column[step * WIDTH];
}

kernel void eliminate(global float *m, global const float *factors, int step)
{
    int column = step + 1 + get_global_id(0), row = step + 1 + get_global_id(1);

    if (column < WIDTH && row < N)
        m[row * WIDTH + column] -= factors[row] * m[step * WIDTH + column];
}

/* One workgroup finds the unknowns from the last up, and takes each out of the rows above it. */
kernel void substitute(global float *m, global float *x)
{
    int self = get_local_id(0);

    for (int known = N - 1; known >= 0; known--) {
        float value = m[known * WIDTH + N] / m[known * WIDTH + known];

        if (self == 0)
            x[known] = value;
        for (int row = self; row < known; row += GROUP)
            m[row * WIDTH + N] -= value * m[row * WIDTH + known];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
