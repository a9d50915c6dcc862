/* The values here are those of Linux's driver, and not the replayer's own names for them. */
#include "tests/replay/v3d_script.h"

#define MMU_ON 0x060d0c01u
#define CORE_INTERRUPTS 0xa7u
#define HUB_INTERRUPTS 0x3au
#define FOUR_THREADS_AND_NANS 5u
#define NOP 0x3c003186bb800000ull

const uint32_t v3d_dispatch[V3D_CSD_WORDS] = {
    1 << 16, 1 << 16, 1 << 16, 0x101, 0, SCRIPT_JOB | FOUR_THREADS_AND_NANS, V3D_SCRIPT_UNIFORMS};

static void flush_mmu(struct script *script)
{
    script_write(script, V3D_MMUC_CONTROL, 3);
    script_poll(script, V3D_MMUC_CONTROL, 4, 0);
    script_read(script, V3D_MMU_CTL, MMU_ON);
    script_write(script, V3D_MMU_CTL, MMU_ON | 4);
    script_poll(script, V3D_MMU_CTL, 0x80, 0);
}

void v3d_probe(struct script *script)
{
    script_read(script, V3D_MMU_DEBUG_INFO, 0x550);
    script_read(script, V3D_HUB_IDENT1, 0x000e1124);
    script_write(script, V3D_L2TFLSTA, 0);
    script_write(script, V3D_L2TFLEND, ~0u);
    ACT(script, ATTACH, .value = 1);
    script_write(script, V3D_MMU_CTL, MMU_ON);
    script_write(script, V3D_MMUC_CONTROL, 1);
    flush_mmu(script);
    script_write(script, V3D_CORE_INT_CLR, CORE_INTERRUPTS);
    script_write(script, V3D_HUB_INT_CLR, HUB_INTERRUPTS);
    script_write(script, V3D_CORE_INT_MSK_SET, ~CORE_INTERRUPTS);
    script_write(script, V3D_CORE_INT_MSK_CLR, CORE_INTERRUPTS);
    script_write(script, V3D_HUB_INT_MSK_SET, ~HUB_INTERRUPTS);
    script_write(script, V3D_HUB_INT_MSK_CLR, HUB_INTERRUPTS);
}

static void upload(struct script *script, const uint64_t *code, size_t size, uint32_t first,
                   uint32_t second)
{
    const uint32_t uniforms[] = {first, second};

    ACT(script, MAP, .va = SCRIPT_JOB, .size = CODY_PAGE_SIZE, .value = CODY_ACCESS_READ);
    ACT(script, UPLOAD, .va = SCRIPT_JOB, .data = (const uint8_t *)code, .length = (uint32_t)size);
    ACT(script, UPLOAD, .va = V3D_SCRIPT_UNIFORMS, .data = (const uint8_t *)uniforms,
        .length = sizeof(uniforms));
}

/* This and the next are what Mesa 25.0 compiles for an assignment to a buffer's word. */
void v3d_upload_store(struct script *script, uint64_t target, uint32_t value)
{
    static const uint64_t code[] = {
        0x3c603186bb800000, /* thrsw; ldunif */
        0x3db032c6bbf40000, /* mov tmud, r5; thrsw; ldunifrf.r0 */
        0x3c003306bbe00000, /* mov tmua, r0 */
        0x3c203181bb815000, /* tmuwt r1; thrsw */
        NOP,
        NOP,
    };

    upload(script, code, sizeof(code), value, (uint32_t)target);
}

void v3d_upload_copy(struct script *script, uint64_t target, uint64_t source)
{
    static const uint64_t code[] = {
        0x3c603186bb800000, /* thrsw; ldunif */
        0x3d80f306bbf40000, /* mov tmua, r5; ldunifrf.rf3 */
        NOP,
        0x3cb03186bb800000, /* thrsw; ldtmu.r0 */
        0x3c2032c6bbe00000, /* mov tmud, r0; thrsw */
        0x3c003306bbf800c0, /* mov tmua, rf3 */
        0x3c203181bb815000, /* tmuwt r1; thrsw */
        NOP,
        NOP,
    };

    upload(script, code, sizeof(code), (uint32_t)source, (uint32_t)target);
}

static void write_unless(struct script *script, uint32_t reg, uint32_t value, uint32_t omitted)
{
    if (reg != omitted)
        script_write(script, reg, value);
}

void v3d_prepare(struct script *script, const uint32_t words[V3D_CSD_WORDS], uint32_t omitted)
{
    write_unless(script, V3D_L2TCACTL, 1, omitted);
    write_unless(script, V3D_SLCACTL, 0x0f0f0f0f, omitted);
    for (uint32_t i = 1; i < V3D_CSD_WORDS; i++)
        write_unless(script, V3D_CSD_CFG0 + 4 * i, words[i], omitted);
}

void v3d_start(struct script *script, const uint32_t words[V3D_CSD_WORDS])
{
    v3d_prepare(script, words, 0);
    script_write(script, V3D_CSD_CFG0, words[0]);
}

void v3d_finish(struct script *script)
{
    ACT(script, WAIT_IRQ, .value = CODY_IRQ_JOB);
    script_read(script, V3D_CORE_INT_STS, 0x80);
    script_write(script, V3D_CORE_INT_CLR, 0x80);
    script_write(script, V3D_L2TCACTL, 0x100);
    script_poll(script, V3D_L2TCACTL, 0x100, 0);
    script_write(script, V3D_L2TCACTL, 5);
    script_poll(script, V3D_L2TCACTL, 1, 0);
}

static void run_and_unmap(struct script *script)
{
    flush_mmu(script);
    v3d_start(script, v3d_dispatch);
    v3d_finish(script);
    script_unmap(script, SCRIPT_JOB, CODY_PAGE_SIZE);
}

void v3d_store(struct script *script, uint64_t target, uint32_t value)
{
    v3d_upload_store(script, target, value);
    run_and_unmap(script);
}

void v3d_copy(struct script *script, uint64_t target, uint64_t source)
{
    v3d_upload_copy(script, target, source);
    run_and_unmap(script);
}
