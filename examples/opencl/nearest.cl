/* Finds the K of POINTS points in a plane that are nearest to a query. Ties go to the first. */

kernel void measure(global const float2 *points, constant float2 *query, global float *distances)
{
    int at = get_global_id(0);

    if (at < POINTS) {
        float2 offset = points[at] - *query;

        distances[at] = sqrt(dot(offset, offset));
    }
}

static int nearer(global const float *distances, int a, int b)
{
    return distances[b] < distances[a] || (distances[b] == distances[a] && b < a) ? b : a;
}

/* Gives every work-item the nearest of the points that its workgroup's items name. */
static int nearest_in_group(global const float *distances, local int *named, int point)
{
    int self = get_local_id(0);

    named[self] = point;
    for (int reach = GROUP / 2; reach; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (self < reach)
            named[self] = nearer(distances, named[self], named[self + reach]);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return named[0];
}

kernel void nominate(global const float *distances, global int *nominees)
{
    local int named[GROUP];
    int best = 0;

    for (int at = get_global_id(0); at < POINTS; at += get_global_size(0))
        best = nearer(distances, best, at);
    best = nearest_in_group(distances, named, best);
    if (get_local_id(0) == 0)
        nominees[get_group_id(0)] = best;
}

/* The winner is put out of reach of the next round. */
kernel void choose(global float *distances, global const int *nominees, global int *indices,
                   global float *nearest, int rank)
{
    local int named[GROUP];
    int best = nearest_in_group(distances, named, nominees[get_local_id(0)]);

    if (get_local_id(0) == 0) {
        indices[rank] = best;
        nearest[rank] = distances[best];
        distances[best] = INFINITY;
    }
}
