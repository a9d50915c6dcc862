#include "client/service/leases.h"

#include <stdlib.h>
#include <string.h>

#include "client/service/device.h"

#define STORED_NAME "leases"
#define MAX_TIME_MS (UINT64_MAX / 4)

static void encode(struct cody_writer *writer, const struct cody_held_lease *lease)
{
    const uint64_t numbers[] = {
        lease->version,       lease->granted.issued_ms, lease->granted.length_ms,
        lease->granted.runs,  lease->runs_left,         lease->time_ms,
        lease->date_ahead_ms, lease->stamp_ms,          lease->forfeit_ms};

    cody_write_bytes(writer, &lease->manifest, sizeof(lease->manifest));
    cody_write_bytes(writer, &lease->build, sizeof(lease->build));
    cody_write_bytes(writer, &lease->masked_key, sizeof(lease->masked_key));
    cody_write_text(writer, lease->name);
    for (size_t i = 0; i < CODY_COUNT(numbers); i++)
        cody_write_varint(writer, numbers[i]);
    cody_write_fixed(writer, lease->boot, sizeof(lease->boot));
}

static void decode(struct cody_reader *reader, struct cody_held_lease *lease)
{
    cody_read_id(reader, &lease->manifest);
    cody_read_id(reader, &lease->build);
    cody_read_id(reader, &lease->masked_key);
    const char *name = cody_read_text(reader, CODY_MAX_BUNDLE_NAME);

    if (name)
        memcpy(lease->name, name, strlen(name) + 1);
    lease->version = (uint32_t)cody_read_varint(reader, UINT32_MAX);
    lease->granted.issued_ms = cody_read_varint(reader, CODY_MAX_LEASE_NUMBER);
    lease->granted.length_ms = cody_read_varint(reader, CODY_MAX_LEASE_NUMBER);
    lease->granted.runs = cody_read_varint(reader, CODY_MAX_LEASE_NUMBER);
    lease->runs_left = cody_read_varint(reader, lease->granted.runs);
    lease->time_ms = cody_read_varint(reader, MAX_TIME_MS);
    lease->date_ahead_ms = cody_read_varint(reader, UINT64_MAX);
    lease->stamp_ms = cody_read_varint(reader, MAX_TIME_MS);
    lease->forfeit_ms = cody_read_varint(reader, CODY_MAX_LEASE_NUMBER);
    lease->boot = cody_read_fixed(reader, sizeof(lease->boot));
}

static void advance(const struct cody_service *service, struct cody_held_lease *lease)
{
    const struct cody_platform *platform = service->platform;
    uint64_t now = platform->now_ms(platform->context), date = platform->date_ms(platform->context);

    if (!lease->granted.length_ms)
        return;
    if (lease->boot != service->boot) {
        lease->time_ms += lease->forfeit_ms;
        lease->forfeit_ms = 0;
        lease->boot = service->boot;
        lease->stamp_ms = service->booted_at;
    }
    lease->time_ms += now - lease->stamp_ms;
    lease->stamp_ms = now;
    if (date > lease->date_ahead_ms && date - lease->date_ahead_ms > lease->time_ms)
        lease->time_ms = date - lease->date_ahead_ms;
}

static bool has_ended(const struct cody_held_lease *lease)
{
    const struct cody_lease *granted = &lease->granted;

    return (granted->runs && !lease->runs_left) ||
           (granted->length_ms && lease->time_ms >= granted->issued_ms + granted->length_ms);
}

uint64_t cody_lease_left_ms(const struct cody_held_lease *lease)
{
    return lease->granted.issued_ms + lease->granted.length_ms - lease->time_ms;
}

bool cody_leases_load(struct cody_call_context *call, struct cody_leases *leases)
{
    struct cody_buffer value = {0};
    bool swept = false;

    *leases = (struct cody_leases){cody_alloc(CODY_MAX_LEASES, sizeof(*leases->at)), 0};
    if (!cody_device_load(call, STORED_NAME, NULL, &value))
        return false;
    struct cody_reader reader = cody_reader_of(value.data, value.size);

    while (reader.left && !reader.failed && leases->count < CODY_MAX_LEASES) {
        struct cody_held_lease *lease = &leases->at[leases->count];

        decode(&reader, lease);
        advance(call->service, lease);
        swept |= has_ended(lease);
        leases->count += !has_ended(lease);
    }
    cody_buffer_wipe(&value);
    if (reader.failed || reader.left)
        return cody_fail(call->error, "the leases in secure storage are damaged: remove them with "
                                      "`cody keys forget --all`");
    return !swept || cody_leases_store(call, leases);
}

static void encode_all(struct cody_writer *writer, const struct cody_leases *leases)
{
    for (size_t i = 0; i < leases->count; i++)
        if (!has_ended(&leases->at[i]))
            encode(writer, &leases->at[i]);
}

bool cody_leases_store(struct cody_call_context *call, const struct cody_leases *leases)
{
    struct cody_buffer value = {0};
    struct cody_writer writer = {0};

    encode_all(&writer, leases);
    if (!writer.used)
        return cody_device_erase(call, STORED_NAME, NULL);
    writer = (struct cody_writer){cody_buffer_extend(&value, writer.used), writer.used, 0};
    encode_all(&writer, leases);
    bool stored = cody_device_store(call, STORED_NAME, NULL, cody_reader_of(value.data, value.size),
                                    (struct cody_reader){0});

    cody_buffer_wipe(&value);
    return stored;
}

void cody_leases_free(struct cody_leases *leases)
{
    cody_primitives.wipe(leases->at, CODY_MAX_LEASES * sizeof(*leases->at));
    free(leases->at);
}

struct cody_held_lease *cody_leases_find(struct cody_leases *leases, const struct cody_id *manifest)
{
    for (size_t i = 0; i < leases->count; i++) {
        if (!cody_id_equal(&leases->at[i].manifest, manifest))
            continue;
        struct cody_held_lease found = leases->at[i];

        memmove(leases->at + 1, leases->at, i * sizeof(found));
        *leases->at = found;
        CODY_WIPE(found);
        return leases->at;
    }
    return NULL;
}

struct cody_held_lease *cody_leases_add(struct cody_leases *leases)
{
    leases->count += leases->count < CODY_MAX_LEASES;
    memmove(leases->at + 1, leases->at, (leases->count - 1) * sizeof(*leases->at));
    return leases->at;
}

void cody_leases_remove_first(struct cody_leases *leases)
{
    memmove(leases->at, leases->at + 1, --leases->count * sizeof(*leases->at));
}

void cody_lease_tell(struct cody_writer *results, const struct cody_held_lease *lease)
{
    cody_write_varint(results, lease->granted.runs);
    cody_write_varint(results, lease->runs_left);
    cody_write_varint(results, lease->granted.length_ms);
    cody_write_varint(results, lease->granted.length_ms ? cody_lease_left_ms(lease) : 0);
}
