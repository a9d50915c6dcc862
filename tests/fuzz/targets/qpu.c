/* QPU machine code, through softv3d's decoder, translator and interpreter. */
#include "tests/fuzz/fuzz.h"
#include "tests/softv3d/bench.h"

#define JOB_NS 40000u

bool fuzz_one(const uint8_t *data, size_t size)
{
    static const uint64_t end[] = {END};
    size_t code_size = size - size % sizeof(*end);

    if (code_size + sizeof(end) > SOFTGPU_PAGE_SIZE)
        return false;
    struct bench *bench = bench_open(SOFTGPU_FULL, "");
    uint8_t *code = (uint8_t *)bench->pages[BENCH_CODE];

    memcpy(code, data, code_size);
    memcpy(code + code_size, end, sizeof(end));
    for (unsigned i = 0; i < BENCH_WORDS; i++)
        bench->pages[BENCH_UNIFORMS][i] =
            BENCH_ADDRESS(BENCH_CODE) + i * i * 251 % (5 * SOFTGPU_PAGE_SIZE);
    /* The bytes that are left over choose the job's shape. */
    bench_grid(bench, size % 2 ? 9 : 16, size % 2 ? 5 : 1, size % 2 ? 2 : 1);
    bench->cfg[CFG_CODE] |= size % sizeof(*end) / 2;
    bench_start(bench);
    softgpu_advance(bench->gpu, JOB_NS, SOFTGPU_ALL_LINES);
    bool done = softgpu_irq_lines(bench->gpu);

    bench_close(bench);
    return done;
}

void fuzz_seeds(void)
{
    const uint64_t code[] = {LANE_INDEX(TO(R0)) | LDUNIFRF(UNIFA),
                             SHIFT_LEFT(3, R0, B) | SMALL(2) | FLAGS(PUSH_Z),
                             NOP | LDUNIF,
                             ADD(TMUA, R5, A) | RF_A(3),
                             FMULTIPLY(5, R0, R0) | LDTMU(4),
                             MOVE(TMUD, A) | RF_A(4) | LDUNIFARF(6),
                             MOVE(TMUA, R5) | MULTIPLY_IF(IF_A),
                             BRANCH(ANY_A, 1),
                             NOP,
                             NOP,
                             NOP,
                             NOP,
                             BARRIER,
                             0};
    struct cody_buffer seed = {0};

    for (size_t extra = 0; extra < 4; extra++) {
        cody_buffer_add(&seed, code, sizeof(code) - sizeof(*code) + extra);
        fuzz_seed(&seed);
    }
}
