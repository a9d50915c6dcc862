/*
 * Finds the cheapest way down a grid of costs to each cell of its last row, where a step goes
 * straight down or one column aside.
 */

kernel void begin(global int *totals)
{
    if (get_global_id(0) < COLUMNS)
        totals[get_global_id(0)] = 0;
}

/*
 * Takes the totals down by up to DEPTH rows, in local memory. With each row the workgroup loses a
 * column on either side, so neighbouring workgroups overlap by that much.
 */
kernel void descend(global const int *costs, global const int *before, global int *after,
                    local int *totals, int first_row)
{
    int self = get_local_id(0);
    int column = (int)get_group_id(0) * (GROUP - 2 * DEPTH) - DEPTH + self;
    bool inside = column >= 0 && column < COLUMNS;
    int total = inside ? before[column] : INT_MAX;

    for (int row = first_row; row < min(first_row + DEPTH, ROWS); row++) {
        totals[self] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (inside)
            total = costs[row * COLUMNS + column] +
                    min(total, min(totals[max(self - 1, 0)], totals[min(self + 1, GROUP - 1)]));
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (inside && self >= DEPTH && self < GROUP - DEPTH)
        after[column] = total;
}
