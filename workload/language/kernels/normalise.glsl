// Adds the last product to a token's residual stream, and normalises that. A workgroup takes a token.
layout(std430, binding = 3) restrict buffer Stream { float stream[]; };
layout(std430, binding = 4) restrict writeonly buffer Y { float y[]; };
layout(std430, binding = 5) restrict coherent buffer Team { float team[]; };
#define EACH for (int k = LANE; k < WIDTH; k += TEAM)

float mean_of(float own, int turn) {
    int at = (2 * TOKEN + turn) * TEAM;
    team[at + LANE] = own;
    meet();
    float sum = 0.;
    for (int i = 0; i < TEAM; i++) sum += team[at + i];
    return sum / float(WIDTH);
}

void main() {
    if (TOKEN >= TOKENS) return;
    int at = TOKEN * WIDTH;
    float sum = 0., squares = 0., mean = 0.;
    EACH {
        float v = stream[at + k] + product(k);
        stream[at + k] = v;
        sum += v;
        squares += v * v;
    }
#if CENTRES
    mean = mean_of(sum, 0);
    squares = 0.;
    EACH squares += (stream[at + k] - mean) * (stream[at + k] - mean);
#endif
    float scale = inversesqrt(mean_of(squares, 1) + EPSILON);
    EACH {
        float v = (stream[at + k] - mean) * scale * vectors[gain + k];
        y[AT(TOKEN, k, WIDTH)] = CENTRES != 0 ? v + vectors[shift + k] : v;
    }
}
