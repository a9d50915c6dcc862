/* The pools' bounds and fairness, over VMs that are only records. */
#include "cloud/fleet/pools.h"

#include <stdlib.h>

#include "base/memory.h"
#include "tests/unit.h"

struct cody_vm {
    struct cody_vm_options options;
    bool warm;
};

static const struct cody_config config = {
    .gpus = 4, .warm = 2, .snapshots = 1, .jobs = 7, .memory_mib = 768, .guest_seconds = 9};
static struct cody_vm *warming;
static unsigned alive;

struct cody_vm *cody_vm_start(uv_loop_t *loop, const struct cody_image *image,
                              const struct cody_gpu_identity *gpu,
                              const struct cody_vm_options *options, struct cody_error *error)
{
    struct cody_vm *vm = cody_alloc(1, sizeof(*vm));

    (void)loop, (void)image, (void)gpu, (void)error;
    assert_true(options->max_jobs == 7 && options->memory_mib == 768 && options->max_seconds == 9);
    vm->options = *options;
    if (options->warmed) {
        assert_null(warming);
        warming = vm;
    }
    alive++;
    return vm;
}

bool cody_vm_is_warm(const struct cody_vm *vm)
{
    return vm->warm;
}

void cody_vm_destroy(struct cody_vm *vm)
{
    alive -= vm != NULL;
    free(vm);
}

/* Lets each VM that starts become warm or, with a `failure`, fail. Returns how many started. */
static unsigned settle(struct cody_pools *pools, const char *failure)
{
    unsigned started = 0;

    for (cody_pools_fill(pools); warming; started++) {
        struct cody_vm *vm = warming;

        warming = NULL;
        vm->warm = !failure;
        vm->options.warmed(vm->options.user, failure);
    }
    return started;
}

static struct cody_gpu_identity gpu_number(uint32_t number)
{
    return (struct cody_gpu_identity){.features[CODY_FEATURE_L2_FEATURES] = number,
                                      .soc = "mt8192"};
}

static void keep(struct cody_pools *pools, uint32_t number, const char *tenant)
{
    struct cody_gpu_identity gpu = gpu_number(number);

    cody_pools_keep(pools, &gpu, tenant);
    settle(pools, NULL);
}

static bool takes_warm(struct cody_pools *pools, uint32_t number)
{
    struct cody_gpu_identity gpu = gpu_number(number);
    struct cody_error error;
    bool warm;

    cody_vm_destroy(cody_pools_take(pools, &gpu, &warm, &error));
    return warm;
}

static void finish(struct cody_pools *pools)
{
    cody_pools_close(pools);
    keep(pools, 1, "late");
    assert_int_equal(alive, 0);
    cody_pools_free(pools);
}

TEST(a_vm_is_given_out_once_and_replaced)
{
    struct cody_pools *pools = cody_pools_new(NULL, NULL, &config);

    assert_false(takes_warm(pools, 1));
    assert_int_equal(settle(pools, NULL), 0);
    keep(pools, 1, "a");
    assert_false(takes_warm(pools, 2));
    assert_true(takes_warm(pools, 1));
    assert_true(takes_warm(pools, 1));
    assert_false(takes_warm(pools, 1));
    assert_int_equal(settle(pools, NULL), 2);
    finish(pools);
}

TEST(a_tenant_with_endless_gpus_keeps_to_its_share)
{
    struct cody_pools *pools = cody_pools_new(NULL, NULL, &config);

    keep(pools, 1, "honest");
    for (uint32_t claim = 100; claim < 200; claim++) {
        keep(pools, claim, "liar");
        if (claim == 150)
            keep(pools, 2, "honest");
        assert_in_range(alive, 2, config.gpus * config.warm);
    }
    assert_int_equal(cody_pools_count(pools), config.gpus);
    assert_true(takes_warm(pools, 1) && takes_warm(pools, 2) && takes_warm(pools, 199));
    assert_false(takes_warm(pools, 197));
    finish(pools);
}

TEST(a_pool_whose_vms_keep_failing_is_given_up)
{
    struct cody_pools *pools = cody_pools_new(NULL, NULL, &config);
    struct cody_gpu_identity gpu = gpu_number(1);
    unsigned started = 0;

    cody_pools_keep(pools, &gpu, "a");
    for (unsigned tick = 0; tick < 10; tick++)
        started += settle(pools, "no");
    assert_int_equal(started, 3);
    assert_int_equal(cody_pools_count(pools), 0);
    finish(pools);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_vm_is_given_out_once_and_replaced),
        cmocka_unit_test(a_tenant_with_endless_gpus_keeps_to_its_share),
        cmocka_unit_test(a_pool_whose_vms_keep_failing_is_given_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
