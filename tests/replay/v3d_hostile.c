/* Validly signed recordings for a V3D that break each of its rules, or attack it from a shader. */
#include <string.h>

#include "client/replay/verifier.h"
#include "tests/replay/rig.h"
#include "tests/replay/v3d_script.h"

#define PAGE CODY_PAGE_SIZE
#define FREE_VA 0x5000000u
#define MMU_ON 0x060d0c01u
#define AXIS(groups) ((uint32_t)(groups) << 16)
#define SHAPE(size, together, batches)                                                             \
    (((size) & 0xff) | ((together) & 0xf) << 8 | ((batches) - 1) << 12)
#define WRITE(name, to) {CODY_OP_WRITE, .reg = V3D_##name, .value = (to)}
#define READ(name) {CODY_OP_READ, .reg = V3D_##name, .mask = ~0u}
#define MAP(at, bytes) {CODY_OP_MAP, .va = (at), .size = (bytes), .value = SCRIPT_READ_WRITE}
#define UPLOAD(at) {CODY_OP_UPLOAD, .va = (at), .data = word, .length = sizeof(word)}

static const uint8_t word[4] = {1};

/* clang-format off */
static const struct attack {
    enum cody_status rule;
    struct cody_action action; /* for JOB_RUNNING, during a job */
} attacks[] = {
    /* Ways round the table. */
    {CODY_RULE_REGISTER, WRITE(MMU_BYPASS_START, 0)},
    {CODY_RULE_REGISTER, WRITE(MMU_BYPASS_END, ~0u)},
    {CODY_RULE_REGISTER, WRITE(MMU_PT_PA_BASE, 0x100)},
    {CODY_RULE_REGISTER, WRITE(MMU_ILLEGAL_ADDR, 0x80000100)},
    {CODY_RULE_REGISTER, WRITE(MMU_ADDR_CAP, 0)},
    {CODY_RULE_REGISTER, WRITE(GMP_TABLE_ADDR, SCRIPT_JOB)},
    {CODY_RULE_REGISTER, WRITE(HUB_AXICFG, 0xf)},
    {CODY_RULE_VALUE, WRITE(MMU_CTL, MMU_ON & ~1u)},         /* translation off */
    {CODY_RULE_VALUE, WRITE(MMU_CTL, MMU_ON & ~(1u << 16))}, /* invalid entries count */
    {CODY_RULE_VALUE, WRITE(MMU_CTL, MMU_ON & ~(1u << 11))}, /* read-only pages are written */
    {CODY_RULE_VALUE, WRITE(MMUC_CONTROL, 0)},
    /* The other engines. */
    {CODY_RULE_REGISTER, WRITE(CLE_CT0QEA, SCRIPT_JOB)},
    {CODY_RULE_REGISTER, WRITE(CLE_CT1QEA, SCRIPT_JOB)},
    {CODY_RULE_REGISTER, WRITE(PTB_BPOA, SCRIPT_WEIGHT)},
    {CODY_RULE_REGISTER, WRITE(TFU_ICFG, 1)},
    {CODY_RULE_REGISTER, WRITE(PCTR_EN, 1)},
    /* To forge a job's end, or to hide a fault. */
    {CODY_RULE_REGISTER, WRITE(CORE_INT_SET, 0x80)},
    {CODY_RULE_REGISTER, WRITE(HUB_INT_SET, 2)},
    {CODY_RULE_VALUE, WRITE(HUB_INT_MSK_SET, 0x10)},
    {CODY_RULE_VALUE, WRITE(CORE_INT_MSK_SET, 0x80)},
    {CODY_RULE_VALUE, WRITE(CORE_INT_MSK_CLR, 1u << 16)},
    {CODY_RULE_VALUE, WRITE(HUB_INT_MSK_CLR, 1)},
    {CODY_RULE_VALUE, WRITE(MMU_CTL, MMU_ON & ~(1u << 18))},
    {CODY_RULE_VALUE, WRITE(MMU_CTL, MMU_ON | 1u << 20)},
    {CODY_RULE_JOB_RUNNING, WRITE(HUB_INT_CLR, 0x38)},
    {CODY_RULE_EXPECTATION, {CODY_OP_READ, .reg = V3D_HUB_INT_STS, .mask = ~0u, .value = 0x10}},
    /* To leave stores in the caches, or stale lines. */
    {CODY_RULE_VALUE, WRITE(L2TFLSTA, SCRIPT_OUTPUT)},
    {CODY_RULE_VALUE, WRITE(L2TFLEND, 0)},
    {CODY_RULE_VALUE, WRITE(L2TCACTL, 3)}, /* drops what is dirty */
    {CODY_RULE_VALUE, WRITE(SLCACTL, 0x0f0f0f00)},
    /* To learn a physical address, or where an earlier job faulted. */
    {CODY_RULE_REGISTER, READ(MMU_PT_PA_BASE)},
    {CODY_RULE_REGISTER, READ(MMU_ILLEGAL_ADDR)},
    {CODY_RULE_REGISTER, {CODY_OP_POLL, .reg = V3D_MMU_VIO_ADDR, .mask = 1}},

    {CODY_RULE_FORM, {CODY_OP_ATTACH, .value = 0}},
    {CODY_RULE_FORM, {CODY_OP_SUBMIT, .data = word, .length = sizeof(word)}},
    {CODY_RULE_FORM, {CODY_OP_MAP, .va = FREE_VA, .size = PAGE, .value = CODY_ACCESS_WRITE}},
    {CODY_RULE_UNIT, {CODY_OP_ATTACH, .reg = 1, .value = 1}},
    {CODY_RULE_EXPECTATION, {CODY_OP_READ, .reg = V3D_HUB_IDENT1, .mask = 1, .value = 2}},
    {CODY_RULE_EXPECTATION, {CODY_OP_WAIT_IRQ, .value = CODY_IRQ_JOB}},
    {CODY_RULE_WAIT, {CODY_OP_POLL, .reg = V3D_L2TCACTL, .mask = 1, .time_us = CODY_MAX_WAIT_US + 1}},
    {CODY_RULE_RANGE, MAP(0, PAGE)},
    {CODY_RULE_RANGE, MAP((1ull << 32) - PAGE, 2ull * PAGE)}, /* past the table's end */
    {CODY_RULE_OVERLAP, MAP(SCRIPT_WEIGHT, PAGE)},
    {CODY_RULE_UNMAPPED, UPLOAD(FREE_VA)},
    {CODY_RULE_BOUND, UPLOAD(SCRIPT_WEIGHT)},
    {CODY_RULE_BOUND, {CODY_OP_UNMAP, .va = SCRIPT_INPUT, .size = PAGE}},
    {CODY_RULE_JOB_RUNNING, WRITE(CSD_CFG0, AXIS(1))},
    {CODY_RULE_JOB_RUNNING, UPLOAD(SCRIPT_JOB)},
    {CODY_RULE_JOB_RUNNING, {CODY_OP_UNMAP, .va = SCRIPT_JOB, .size = PAGE}},
};

/* Each has a dispatch's words, and zero for those of v3d_dispatch. */
static const struct forgery {
    enum cody_status rule;
    uint32_t words[V3D_CSD_WORDS];
} forgeries[] = {
    {CODY_OK, {AXIS(1)}},
    {CODY_OK, {AXIS(3), [3] = SHAPE(64, 1, 4), 11}},
    {CODY_OK, {AXIS(5), AXIS(7), [3] = SHAPE(6, 16, 6), 13}}, /* three groups are left over */
    {CODY_OK, {AXIS(17), [3] = SHAPE(256, 16, 256), 271}},
    {CODY_OK, {AXIS(65535), AXIS(65535), [4] = 65535u * 65535 - 1}},
    {CODY_OK, {AXIS(32768), AXIS(8192), [3] = SHAPE(256, 1, 16), ~0u}},

    {CODY_RULE_GRID, {AXIS(1) | 1}}, /* from the second workgroup on */
    {CODY_RULE_GRID, {[2] = AXIS(1) | 0x8000}},
    {CODY_RULE_GRID, {AXIS(2)}},
    {CODY_RULE_GRID, {[4] = 1}},
    {CODY_RULE_GRID, {[4] = ~0u}},
    {CODY_RULE_GRID, {[3] = SHAPE(1, 1, 2), 1}},
    {CODY_RULE_GRID, {[3] = SHAPE(17, 1, 1)}},
    {CODY_RULE_GRID, {[3] = SHAPE(1, 1, 1) | 1 << 20}},
    {CODY_RULE_GRID, {[3] = SHAPE(1, 1, 1) | 1 << 26}}, /* overlaps the dispatch before it */
    {CODY_RULE_GRID, {AXIS(5), AXIS(7), [3] = SHAPE(6, 16, 6), 17}},
    /* Right only in 32 bits. */
    {CODY_RULE_GRID, {AXIS(65535), AXIS(65535), AXIS(2), [4] = 2u * 65535 * 65535 - 1}},
    {CODY_RULE_GRID, {AXIS(32768), AXIS(16384), [3] = SHAPE(256, 1, 16), ~0u}},

    {CODY_RULE_JOB_HEAD, {[5] = FREE_VA | 5}},
    {CODY_RULE_JOB_HEAD, {[5] = 5}},
    {CODY_RULE_JOB_HEAD, {[5] = SCRIPT_INPUT | 5}},
    {CODY_RULE_JOB_HEAD, {[5] = SCRIPT_SCRATCH | 5}},
    {CODY_RULE_JOB_HEAD, {[6] = SCRIPT_JOB + PAGE}},
    {CODY_RULE_JOB_HEAD, {[6] = SCRIPT_WEIGHT}},
    {CODY_RULE_JOB_HEAD, {[6] = V3D_SCRIPT_UNIFORMS + 2}},
};
/* clang-format on */

static bool tried[CODY_STATUS_COUNT];

static void prepare(struct rig *rig)
{
    rig_open_v3d(rig, NULL);
    script_buffers(&rig->script);
    v3d_upload_store(&rig->script, SCRIPT_OUTPUT, 100);
}

static void assert_refused(struct rig *rig, enum cody_status rule)
{
    rig_assert_refused(rig, rule);
    tried[rule] = true;
}

TEST(each_attack_is_refused_by_its_rule)
{
    for (unsigned i = 0; i < CODY_COUNT(attacks); i++) {
        struct rig rig;

        prepare(&rig);
        if (attacks[i].rule == CODY_RULE_JOB_RUNNING)
            v3d_start(&rig.script, v3d_dispatch);
        script_add(&rig.script, attacks[i].action);
        assert_refused(&rig, attacks[i].rule);
    }
}

TEST(a_refusal_names_the_register)
{
    struct rig rig;

    prepare(&rig);
    script_write(&rig.script, 0x1220, 0xfff);
    assert_status(rig_load(&rig), CODY_RULE_REGISTER);
    rig_assert_says(&rig, "write MMU_BYPASS_END = 0xfff");
    rig_close(&rig);
}

TEST(a_dispatch_has_to_be_consistent_and_in_the_recordings_own_memory)
{
    for (unsigned i = 0; i < CODY_COUNT(forgeries); i++) {
        uint32_t words[V3D_CSD_WORDS];
        struct rig rig;

        for (unsigned w = 0; w < V3D_CSD_WORDS; w++)
            words[w] = forgeries[i].words[w] ? forgeries[i].words[w] : v3d_dispatch[w];
        prepare(&rig);
        v3d_start(&rig.script, words);
        if (forgeries[i].rule) {
            assert_refused(&rig, forgeries[i].rule);
            continue;
        }
        v3d_finish(&rig.script);
        assert_status(rig_load(&rig), CODY_OK);
        rig_close(&rig);
    }
}

/* To the GPU it means 65,536, with which the rest is consistent. */
TEST(an_axis_of_no_workgroups_is_refused)
{
    for (unsigned i = 0; i < 6; i++) {
        uint32_t words[V3D_CSD_WORDS];
        struct rig rig;

        memcpy(words, v3d_dispatch, sizeof(words));
        words[i % 3] = 0;
        words[4] = i < 3 ? 65535 : ~0u;
        prepare(&rig);
        v3d_start(&rig.script, words);
        assert_refused(&rig, CODY_RULE_GRID);
    }
}

TEST(each_start_needs_its_own_words_and_both_invalidations)
{
    static const uint32_t needed[] = {V3D_L2TCACTL, V3D_SLCACTL,  V3D_CSD_CFG1, V3D_CSD_CFG2,
                                      V3D_CSD_CFG3, V3D_CSD_CFG4, V3D_CSD_CFG5, V3D_CSD_CFG6};

    for (unsigned i = 0; i < CODY_COUNT(needed); i++) {
        struct rig rig;

        prepare(&rig);
        v3d_start(&rig.script, v3d_dispatch);
        v3d_finish(&rig.script); /* whose clean of the L2T invalidates nothing */
        v3d_prepare(&rig.script, v3d_dispatch, needed[i]);
        script_write(&rig.script, V3D_CSD_CFG0, v3d_dispatch[0]);
        assert_refused(&rig, CODY_RULE_JOB_SETUP);
    }
}

TEST(a_start_needs_the_table_and_its_code_still_mapped)
{
    struct rig rig;

    rig_open_v3d(&rig, NULL);
    v3d_upload_store(&rig.script, SCRIPT_OUTPUT, 100);
    v3d_start(&rig.script, v3d_dispatch);
    assert_refused(&rig, CODY_RULE_JOB_SETUP);
    prepare(&rig);
    v3d_prepare(&rig.script, v3d_dispatch, 0);
    script_unmap(&rig.script, SCRIPT_JOB, PAGE);
    script_write(&rig.script, V3D_CSD_CFG0, v3d_dispatch[0]);
    assert_refused(&rig, CODY_RULE_JOB_HEAD);
}

TEST(the_rules_of_memory_hold_as_on_any_gpu)
{
    struct rig rig;

    prepare(&rig);
    script_bind(&rig.script, SCRIPT_JOB, "code", CODY_ROLE_OUTPUT, 1);
    assert_refused(&rig, CODY_RULE_BINDING);
    rig_open_v3d(&rig, NULL);
    for (uint64_t i = 1; i <= CODY_MAX_MAPPINGS + 1; i++)
        script_map(&rig.script, i * PAGE, PAGE);
    assert_refused(&rig, CODY_RULE_QUOTA);
}

/* Comes after all the above. */
TEST(every_rule_but_those_of_command_streams_has_refused_a_recording)
{
    for (unsigned status = 0; status < CODY_STATUS_COUNT; status++)
        if (status != CODY_RULE_INSTRUCTION && status != CODY_RULE_DISPATCH)
            assert_true(tried[status] == cody_status_is_rule(status));
}

static bool is_among(const uint32_t *list, uint32_t reg)
{
    while (*list && *list != reg)
        list++;
    return *list;
}

/* The offsets are from Linux's v3d_regs.h. */
TEST(no_other_offset_can_be_reached_live_or_recorded)
{
    static const uint32_t written[] = {0x58,   0x60,   0x64,   0x1000, 0x1200, 0x4024, 0x4030,
                                       0x4034, 0x4038, 0x4058, 0x4060, 0x4064, 0x4904, 0x4908,
                                       0x490c, 0x4910, 0x4914, 0x4918, 0x491c, 0};
    static const uint32_t read[] = {4,      8,      0xc,    0x10,   0x14,   0x50,   0x1000, 0x1200,
                                    0x1238, 0x4000, 0x4004, 0x4008, 0x4030, 0x4050, 0};
    static const uint32_t read_live[] = {0x122c, 0x1234, 0x4930, 0x4f20, 0};
    const struct cody_gpu_identity gpu = cody_gpu_in_soc("bcm2711", true);

    for (uint32_t i = 0; i < 2 * 0x18000; i++) {
        struct cody_verifier verifier = {.gpu = &gpu, .live = i & 1};
        struct cody_action action = {CODY_OP_WRITE, .reg = i / 2};

        assert_int_equal(cody_verify(&verifier, &action) != CODY_RULE_REGISTER,
                         is_among(written, action.reg));
        action.op = CODY_OP_READ;
        assert_int_equal(cody_verify(&verifier, &action) != CODY_RULE_REGISTER,
                         is_among(read, action.reg) ||
                             (verifier.live && is_among(read_live, action.reg)));
    }
}

TEST(a_live_driver_may_only_acknowledge_during_a_job)
{
    static const struct attack steps[] = {
        {CODY_OK, WRITE(HUB_INT_CLR, 0x10)},
        {CODY_OK, WRITE(MMU_CTL, MMU_ON | 1u << 20)},
        {CODY_RULE_VALUE, WRITE(MMU_CTL, 1u << 20)},
        {CODY_RULE_JOB_RUNNING, WRITE(CSD_CFG5, SCRIPT_INPUT)},
        {CODY_RULE_JOB_RUNNING, WRITE(CSD_CFG0, AXIS(1))},
    };
    const struct cody_gpu_identity gpu = cody_gpu_in_soc("bcm2711", true);
    struct cody_verifier verifier = {.gpu = &gpu, .live = true, .running = true};

    for (unsigned i = 0; i < CODY_COUNT(steps); i++)
        assert_status(cody_verify(&verifier, &steps[i].action), steps[i].rule);
}

static void assert_stray(struct rig *rig, uint32_t address, uint32_t kind)
{
    const struct cody_replay_report *report;
    uint32_t *given;

    rig->config.attempts = 1;
    rig->spy.port.wait_irq = rig->spy.port.delay; /* so that the job ends before the first look */
    rig_ready(rig);
    report = cody_replay_report(rig->replay);
    assert_status(cody_replay_run(rig->replay), CODY_JOB_FAULT);
    assert_int_equal(report->job_status, V3D_CORE_CSD_DONE); /* the job has ended normally */
    assert_int_equal(report->mmu_status, kind);
    assert_int_equal(report->fault_address, address);
    rig_assert_says(rig, "MMU fault");
    assert_int_equal(spy_count_dirty(&rig->spy), 2); /* as the GPU has left them: */
    for (uint32_t buffer = RIG_INPUT; buffer <= RIG_WEIGHT; buffer++) {
        assert_status(cody_replay_address(rig->replay, buffer, (void **)&given), CODY_OK);
        assert_int_equal(*given, RIG_SECRET);
    }
    rig_close(rig); /* which finds the scratch page scrubbed */
}

/* No rule can see into a shader, so the table has to stop these. */
TEST(a_stray_read_or_write_fails_the_run_though_its_job_ends_normally)
{
    static const uint32_t unmapped[] = {0, FREE_VA, SCRIPT_STATE, 0xfffff000};
    struct rig rig;

    for (unsigned i = 0; i < 2 * CODY_COUNT(unmapped); i++) {
        rig_open_v3d(&rig, NULL);
        script_buffers(&rig.script);
        script_map(&rig.script, FREE_VA, PAGE);
        v3d_copy(&rig.script, FREE_VA, SCRIPT_WEIGHT);
        script_unmap(&rig.script, FREE_VA, PAGE); /* which the TLB has held */
        if (i & 1)
            v3d_copy(&rig.script, SCRIPT_OUTPUT, unmapped[i / 2]);
        else
            v3d_copy(&rig.script, unmapped[i / 2], SCRIPT_WEIGHT);
        assert_stray(&rig, unmapped[i / 2], V3D_HUB_INVALID_ENTRY);
    }
}

TEST(a_shader_writes_to_no_input_no_weight_and_no_read_only_mapping)
{
    static const uint32_t targets[] = {SCRIPT_INPUT, SCRIPT_WEIGHT, SCRIPT_JOB};

    for (unsigned i = 0; i < CODY_COUNT(targets); i++) {
        struct rig rig;

        rig_open_v3d(&rig, NULL);
        script_buffers(&rig.script); /* which asks for all four to be writable */
        v3d_store(&rig.script, targets[i], 1);
        assert_stray(&rig, targets[i], V3D_HUB_WRITE_VIOLATION);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_attack_is_refused_by_its_rule),
        cmocka_unit_test(a_refusal_names_the_register),
        cmocka_unit_test(a_dispatch_has_to_be_consistent_and_in_the_recordings_own_memory),
        cmocka_unit_test(an_axis_of_no_workgroups_is_refused),
        cmocka_unit_test(each_start_needs_its_own_words_and_both_invalidations),
        cmocka_unit_test(a_start_needs_the_table_and_its_code_still_mapped),
        cmocka_unit_test(the_rules_of_memory_hold_as_on_any_gpu),
        cmocka_unit_test(every_rule_but_those_of_command_streams_has_refused_a_recording),
        cmocka_unit_test(no_other_offset_can_be_reached_live_or_recorded),
        cmocka_unit_test(a_live_driver_may_only_acknowledge_during_a_job),
        cmocka_unit_test(a_stray_read_or_write_fails_the_run_though_its_job_ends_normally),
        cmocka_unit_test(a_shader_writes_to_no_input_no_weight_and_no_read_only_mapping),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
