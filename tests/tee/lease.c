/* A bundle's leases, against an OS that cuts the power, sets the clock and handles every grant. */
#include "client/seal/lease.h"

#include "client/service/leases.h"
#include "tests/tee/bundled.h"
#include "tests/tee/refusal.h"

#define HOUR UINT64_C(3600000)
#define TODAY (500000 * HOUR)

static struct bundled own;
static struct device *device;
static struct cody_tee *tee;

static int set_up(void **state)
{
    (void)state;
    bundled_open(&own, device = device_open());
    device->date_ms = TODAY;
    tee = &device->tee;
    return 0;
}

static bool holds(const struct cody_buffer *bytes, const struct cody_id *secret)
{
    return bytes->size && memmem(bytes->data, bytes->size, secret, sizeof(*secret));
}

static int tear_down(void **state)
{
    struct cody_id key;

    (void)state;
    cody_model_key(&own.owner, &own.manifest.digest, &key);
    assert_false(holds(&device->heard, &key) || holds(device_stored(device, "leases"), &key));
    bundled_close(&own);
    device_close(device);
    return 0;
}

static bool give(const struct cody_buffer *grant)
{
    return cody_tee_send(tee, CODY_CALL_GRANT, grant->data, grant->size, NULL, &error);
}

static void take(uint64_t runs, uint64_t length_ms)
{
    assert_done(bundled_begin(&own, &error) &&
                bundled_ask(&own, (struct cody_lease){TODAY, length_ms, runs}, &error) &&
                give(&own.grant));
}

/* A session on whatever lease the device has. */
static bool start(void)
{
    return bundled_begin(&own, &error) && bundled_fill(&own, &error);
}

static bool run(void)
{
    return cody_tee_send(tee, CODY_CALL_RUN, NULL, 0, NULL, &error);
}

static unsigned run_up_to(unsigned most)
{
    unsigned runs = 0;

    while (runs < most && run())
        runs++;
    return runs;
}

static void cut_power(void)
{
    device->is_off = true;
    device_reboot(device);
}

static void pass(uint64_t ms)
{
    device->now_ms += ms;
    device->date_ms += ms;
}

static size_t count_keys(void)
{
    struct cody_buffer keys = {0};

    assert_done(cody_tee_keys(tee, &keys, &error));
    size_t count = keys.size / sizeof(struct cody_kept_key);

    cody_buffer_free(&keys);
    return count;
}

static void a_lease_gives_its_runs_across_restarts_and_then_its_key_is_gone(void **state)
{
    (void)state;
    assert_refused(start(), "no key");
    take(100, 0);
    for (unsigned runs = 99; runs; runs -= 33) {
        device_reboot(device);
        assert_done(start());
        assert_int_equal(run_up_to(33), 33);
    }
    assert_done(start());
    assert_int_equal(own.lease.status.runs_left, 1);
    assert_done(run());
    assert_int_equal(device_stored(device, "leases")->size, 0);
    assert_refused(run(), "the lease on model:1 has ended");
    assert_refused(start(), "no key");
}

static void most_runs_write_nothing(void **state)
{
    (void)state;
    take(100000, HOUR);
    assert_done(start());
    unsigned before = device->writes;

    assert_int_equal(run_up_to(500), 500);
    assert_in_range(device->writes - before, 1, 10);
}

static void a_power_cut_during_any_write_gains_no_run_and_loses_few(void **state)
{
    const unsigned granted = 64;
    bool was_cut = true;

    (void)state;
    for (unsigned cut = 2; was_cut; cut++) {
        unsigned runs = 0;

        take(granted, HOUR);
        device->cut_at_write = device->writes + cut / 2;
        device->cut_write_lands = cut % 2;
        /* Sessions that end with runs in hand, so that the writes which give those back are cut. */
        while (!device->is_off && start())
            runs += run_up_to(11);
        was_cut = device->is_off;
        device->cut_at_write = 0;
        cut_power();
        runs += start() ? run_up_to(granted + 1) : 0;
        assert_in_range(runs, was_cut ? granted - granted / 16 : granted, granted);
    }
}

static void a_power_cut_during_a_renewal_leaves_the_old_lease_or_the_new(void **state)
{
    (void)state;
    for (unsigned lands = 0; lands < 2; lands++) {
        take(3, 0);
        assert_done(start() && run() && bundled_ask(&own, (struct cody_lease){.runs = 5}, &error));
        device->cut_at_write = device->writes + 1;
        device->cut_write_lands = lands;
        assert_refused(give(&own.grant), "power");
        cut_power();
        assert_done(start());
        assert_int_equal(run_up_to(10), lands ? 5 : 2);
    }
}

static void a_lease_ends_by_either_clock(void **state)
{
    uint64_t *clocks[] = {&device->now_ms, &device->date_ms};

    (void)state;
    for (size_t i = 0; i < CODY_COUNT(clocks); i++) {
        take(0, HOUR);
        assert_done(start() && run());
        *clocks[i] += HOUR - 1;
        assert_done(run());
        *clocks[i] += 1;
        assert_refused(run(), "has ended");
        assert_int_equal(device_stored(device, "leases")->size, 0);
    }
}

static void time_passes_while_the_device_is_off_and_never_goes_back(void **state)
{
    (void)state;
    take(0, HOUR);
    device_reboot(device);
    device->date_ms += HOUR / 2;
    assert_done(start() && run());
    device_reboot(device);
    device->date_ms = 0; /* as on a board without a battery */
    assert_done(start());
    assert_int_equal(own.lease.status.left_ms, HOUR / 2);
    device->date_ms = TODAY + HOUR;
    assert_refused(start(), "no key");
}

static void a_date_that_was_ahead_all_along_does_no_harm(void **state)
{
    (void)state;
    device->date_ms += 1000 * HOUR;
    take(0, HOUR);
    device_reboot(device);
    device->date_ms += HOUR / 4;
    assert_done(start() && run());
    assert_int_equal(own.lease.status.left_ms, HOUR - HOUR / 4);
}

static void a_stopped_date_and_power_cuts_give_no_more_time_to_run_in(void **state)
{
    uint64_t used = 0;

    (void)state;
    take(0, HOUR);
    while (used <= HOUR && start() && run()) {
        device->now_ms += 59000;
        used += run() ? 59000 : 0;
        cut_power();
    }
    assert_in_range(used, HOUR * 9 / 10, HOUR);
}

static void a_grant_that_is_held_back_is_none_the_longer_and_adds_no_runs(void **state)
{
    (void)state;
    take(3, 0);
    assert_done(start() && bundled_ask(&own, (struct cody_lease){.runs = 3}, &error) && run());
    assert_refused(give(&own.grant), "has not asked");
    assert_done(start() && bundled_ask(&own, (struct cody_lease){TODAY, HOUR, 0}, &error));
    device->now_ms += HOUR;
    assert_refused(give(&own.grant), "ended before it arrived");
}

static void a_grant_serves_once(void **state)
{
    struct cody_buffer old = {0};

    (void)state;
    take(1, 0);
    cody_buffer_add(&old, own.grant.data, own.grant.size);
    assert_refused(give(&old), "has not asked");
    assert_done(start() && run() && bundled_ask(&own, (struct cody_lease){0}, &error));
    assert_refused(give(&old), "another report");
    assert_refused(start(), "no key");
    cody_buffer_free(&old);
}

static void a_stolen_grant_or_stolen_storage_is_useless_on_another_device(void **state)
{
    struct device *thief = device_open();
    struct bundled stolen;

    (void)state;
    take(0, 0);
    bundled_open(&stolen, thief);
    assert_true(cody_id_equal(&stolen.manifest.digest, &own.manifest.digest));
    assert_done(bundled_begin(&stolen, &error) &&
                bundled_ask(&stolen, (struct cody_lease){0}, &error));
    assert_refused(
        cody_tee_send(&thief->tee, CODY_CALL_GRANT, own.grant.data, own.grant.size, NULL, &error),
        "another report");
    const struct cody_buffer *leases = device_stored(device, "leases");

    cody_buffer_add(device_stored(thief, "leases"), leases->data, leases->size);
    assert_done(bundled_begin(&stolen, &error));
    assert_refused(bundled_fill(&stolen, &error), "another key");
    bundled_close(&stolen);
    device_close(thief);
}

static void only_the_owner_can_grant_and_no_byte_of_a_grant_can_change(void **state)
{
    const struct cody_party owner = own.owner;

    (void)state;
    cody_party_derive(&(struct cody_id){{9}}, &own.owner);
    assert_done(bundled_begin(&own, &error) && bundled_ask(&own, (struct cody_lease){0}, &error));
    assert_refused(give(&own.grant), "owner did not sign");
    own.owner = owner;
    for (size_t at = 0; at < own.grant.size; at += 3) {
        assert_done(bundled_begin(&own, &error) &&
                    bundled_ask(&own, (struct cody_lease){.runs = 1}, &error));
        own.grant.data[at] ^= 2;
        assert_refused(give(&own.grant), "the lease is refused");
    }
    assert_int_equal(count_keys(), 0);
}

static void another_build_cannot_use_a_lease_even_if_it_claims_it(void **state)
{
    (void)state;
    take(0, 0);
    device->platform.measurement.bytes[0]++;
    device_reboot(device);
    assert_refused(start(), "no key");
    /* After the version and the manifest comes the build. */
    device_stored(device, "leases")->data[1 + sizeof(struct cody_id)]++;
    assert_refused(start(), "another key");
    take(0, 0);
    assert_done(start() && run());
    assert_int_equal(count_keys(), 1);
}

static void release_as(const struct cody_party *party, struct cody_buffer *release)
{
    struct cody_buffer bytes = {0};
    struct cody_report report;

    assert_done(
        cody_tee_report(tee, &own.manifest_bytes, &(struct cody_buffer){0}, &bytes, &error));
    assert_null(cody_report_open(&cody_primitives.checking, bytes.data, bytes.size, &report));
    const struct cody_expectation expected = {
        .unchallenged = true, .policy = {{&report.device, 1}, {&report.measurement, 1}}};

    release->size = 0;
    assert_done(cody_release_make(party, &own.manifest, &report, &expected, release, &error));
    cody_buffer_free(&bytes);
}

static bool hand_in(const struct cody_buffer *release)
{
    return cody_tee_send(tee, CODY_CALL_RELEASE, release->data, release->size, NULL, &error);
}

static void nothing_is_plain_once_a_data_owner_has_come(void **state)
{
    struct cody_buffer release = {0};
    struct cody_party guest;

    (void)state;
    cody_party_derive(&(struct cody_id){{7}}, &guest);
    take(0, 0);
    assert_done(start());
    release_as(&guest, &release);
    /* Giving the manifest again must not undo the release. */
    assert_done(hand_in(&release) && cody_tee_lease_look(tee, &own.lease, &error));
    assert_refused(cody_tee_bind(tee, RIG_INPUT, (uint8_t[4]){0}, 4, &error), "in plain");
    assert_done(start() && run());
    release_as(&guest, &release);
    assert_refused(hand_in(&release), "before a session's first run");
    cody_buffer_free(&release);
}

static void the_owners_own_release_brings_no_key_without_a_lease(void **state)
{
    struct cody_buffer release = {0};

    (void)state;
    assert_done(bundled_begin(&own, &error));
    release_as(&own.owner, &release);
    assert_done(hand_in(&release));
    assert_refused(bundled_fill(&own, &error), "no key");
    cody_buffer_free(&release);
}

static void a_session_keeps_to_its_first_manifest(void **state)
{
    (void)state;
    take(0, 0);
    assert_done(start());
    bundled_publish(&own, 2);
    assert_refused(cody_tee_lease_look(tee, &own.lease, &error), "has its manifest already");
}

static void keys_are_forgotten_singly_or_all_even_from_damaged_storage(void **state)
{
    (void)state;
    take(0, 0);
    bundled_publish(&own, 2);
    take(0, HOUR);
    bundled_publish(&own, 3);
    take(5, 0);
    assert_int_equal(count_keys(), 3);
    pass(HOUR);
    assert_int_equal(count_keys(), 2);
    assert_done(start() && cody_tee_send(tee, CODY_CALL_FORGET, &own.manifest.digest,
                                         sizeof(struct cody_id), NULL, &error));
    assert_refused(run(), "out of turn");
    assert_refused(start(), "no key");
    assert_int_equal(count_keys(), 1);
    device_stored(device, "leases")->size--;
    assert_refused(start(), "damaged");
    assert_done(cody_tee_send(tee, CODY_CALL_FORGET, NULL, 0, NULL, &error));
    assert_int_equal(count_keys(), 0);
}

static void a_full_table_loses_the_lease_that_was_unused_for_longest(void **state)
{
    (void)state;
    for (uint32_t version = 1; version <= CODY_MAX_LEASES + 1; version++) {
        if (version > CODY_MAX_LEASES) {
            bundled_publish(&own, 1);
            assert_done(start() && run());
        }
        bundled_publish(&own, version);
        take(9, 0);
    }
    assert_int_equal(count_keys(), CODY_MAX_LEASES);
    for (uint32_t version = 1; version <= 3; version++) {
        bundled_publish(&own, version);
        assert_int_equal(start(), version != 2);
    }
}

#define FRESH(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(a_lease_gives_its_runs_across_restarts_and_then_its_key_is_gone),
        FRESH(most_runs_write_nothing),
        FRESH(a_power_cut_during_any_write_gains_no_run_and_loses_few),
        FRESH(a_power_cut_during_a_renewal_leaves_the_old_lease_or_the_new),
        FRESH(a_lease_ends_by_either_clock),
        FRESH(time_passes_while_the_device_is_off_and_never_goes_back),
        FRESH(a_date_that_was_ahead_all_along_does_no_harm),
        FRESH(a_stopped_date_and_power_cuts_give_no_more_time_to_run_in),
        FRESH(a_grant_that_is_held_back_is_none_the_longer_and_adds_no_runs),
        FRESH(a_grant_serves_once),
        FRESH(a_stolen_grant_or_stolen_storage_is_useless_on_another_device),
        FRESH(only_the_owner_can_grant_and_no_byte_of_a_grant_can_change),
        FRESH(another_build_cannot_use_a_lease_even_if_it_claims_it),
        FRESH(nothing_is_plain_once_a_data_owner_has_come),
        FRESH(the_owners_own_release_brings_no_key_without_a_lease),
        FRESH(a_session_keeps_to_its_first_manifest),
        FRESH(keys_are_forgotten_singly_or_all_even_from_damaged_storage),
        FRESH(a_full_table_loses_the_lease_that_was_unused_for_longest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
