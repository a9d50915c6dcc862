#include "client/replay/verifier.h"

#define ALL_ACCESS (CODY_ACCESS_READ | CODY_ACCESS_WRITE | CODY_ACCESS_EXECUTE)

enum {
    HEAD_HI_WRITTEN = 1 << 0,
    AFFINITY_HI_WRITTEN = 1 << 1,
};

/* The index of the first mapping that ends above `va`. */
static size_t position_of(const struct cody_verifier *verifier, uint64_t va)
{
    size_t low = 0, high = verifier->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (verifier->mappings[middle].va + verifier->mappings[middle].size <= va)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct cody_mapping *cody_mapping_find(const struct cody_verifier *verifier, uint64_t va,
                                       uint64_t size)
{
    size_t at = position_of(verifier, va);
    struct cody_mapping *mapping = verifier->mappings + at;

    if (at == verifier->count || va < mapping->va || size > mapping->va + mapping->size - va)
        return NULL;
    return mapping;
}

static enum cody_status verify_map(struct cody_verifier *verifier, const struct cody_action *map)
{
    size_t at = position_of(verifier, map->va);
    struct cody_mapping *mapping = verifier->mappings + at;

    if (!(map->value & CODY_ACCESS_READ) || (map->value & ~ALL_ACCESS))
        return CODY_RULE_FORM;
    if (!map->va || !map->size || (map->va | map->size) % CODY_PAGE_SIZE ||
        map->va >= CODY_ADDRESS_LIMIT || map->size > CODY_ADDRESS_LIMIT - map->va)
        return CODY_RULE_RANGE;
    if (at < verifier->count && mapping->va < map->va + map->size)
        return CODY_RULE_OVERLAP;
    if (verifier->count == verifier->capacity ||
        verifier->ever_mapped + map->size > CODY_MAX_BYTES_EVER_MAPPED)
        return CODY_RULE_QUOTA;
    __builtin_memmove(mapping + 1, mapping, (verifier->count++ - at) * sizeof(*mapping));
    verifier->ever_mapped += map->size;
    *mapping = (struct cody_mapping){.va = map->va,
                                     .size = map->size,
                                     .serial = ++verifier->maps,
                                     .jobs_before = verifier->jobs,
                                     .access = (uint8_t)map->value};
    return CODY_OK;
}

static enum cody_status verify_unmap(struct cody_verifier *verifier,
                                     const struct cody_action *unmap)
{
    struct cody_mapping *mapping = cody_mapping_find(verifier, unmap->va, unmap->size);

    if (!mapping || mapping->size != unmap->size)
        return CODY_RULE_UNMAPPED;
    if (mapping->role)
        return CODY_RULE_BOUND;
    size_t later = --verifier->count - (size_t)(mapping - verifier->mappings);

    __builtin_memmove(mapping, mapping + 1, later * sizeof(*mapping));
    return CODY_OK;
}

static enum cody_status verify_upload(struct cody_verifier *verifier,
                                      const struct cody_action *upload)
{
    struct cody_mapping *mapping = cody_mapping_find(verifier, upload->va, upload->length);

    if (!mapping || !upload->length)
        return CODY_RULE_UNMAPPED;
    /* A dry run's bound buffers hold no secret, and the baseline sends their pages too. */
    if (upload->flags & CODY_LIVE_PAGES)
        return (upload->va | upload->length) % CODY_PAGE_SIZE ? CODY_RULE_FORM : CODY_OK;
    if (mapping->role)
        return CODY_RULE_BOUND;
    mapping->uploaded = true;
    return CODY_OK;
}

static enum cody_status verify_bind(struct cody_verifier *verifier, const struct cody_action *bind)
{
    struct cody_mapping *mapping = cody_mapping_find(verifier, bind->va, bind->size);
    struct cody_reader reader = cody_reader_of(bind->data, bind->length);
    struct cody_binding binding;

    if (!cody_binding_decode(&reader, &binding) || reader.left ||
        binding.role == CODY_ROLE_CONSTANT)
        return CODY_RULE_FORM;
    /* A replay puts the caller's data there at the MAP, so nothing may have touched it since. */
    if (!mapping || mapping->va != bind->va || cody_binding_size(&binding) > bind->size ||
        mapping->serial <= verifier->last_bound || mapping->uploaded ||
        mapping->jobs_before != verifier->jobs)
        return CODY_RULE_BINDING;
    verifier->last_bound = mapping->serial;
    mapping->role = binding.role;
    /* Data never runs, and what the caller gave stays intact for a retry and the next replay. */
    mapping->access &= ~CODY_ACCESS_EXECUTE;
    if (cody_role_is_read_only(binding.role))
        mapping->access = CODY_ACCESS_READ;
    return CODY_OK;
}

static enum cody_status verify_start(struct cody_verifier *verifier, struct cody_next_job *job)
{
    const struct cody_mapping *head = cody_mapping_find(verifier, job->head, MALI_JOB_ALIGNMENT);

    if (verifier->running)
        return CODY_RULE_JOB_RUNNING;
    if (!job->head || !job->affinity || !job->config ||
        job->high_halves != (HEAD_HI_WRITTEN | AFFINITY_HI_WRITTEN) ||
        !(verifier->attached >> (job->config & MALI_JS_CONFIG_SPACE) & 1))
        return CODY_RULE_JOB_SETUP;
    if (!head || head->role || job->head % MALI_JOB_ALIGNMENT)
        return CODY_RULE_JOB_HEAD;
    if (verifier->jobs == CODY_MAX_JOBS)
        return CODY_RULE_QUOTA;
    verifier->jobs++;
    verifier->running = true;
    *job = (struct cody_next_job){0};
    return CODY_OK;
}

static enum cody_status verify_write(struct cody_verifier *verifier, uint32_t reg, uint32_t value)
{
    enum cody_status status = cody_register_check_write(verifier->gpu, verifier->live, reg, value);
    struct mali_place place = mali_place_of(reg);
    struct cody_next_job *job = &verifier->next[place.slot];

    if (status)
        return status;
    if (mali_starts_job(reg, value))
        return verify_start(verifier, job);
    if (mali_resets(reg, value)) { /* the executor sees it through before it goes on */
        verifier->running = false;
        verifier->attached = 0;
        __builtin_memset(verifier->next, 0, sizeof(verifier->next));
    }
    switch (place.reg) {
    case MALI_L2_PWROFF_LO: /* the MMU has to be able to flush while it has the tables */
        return verifier->attached ? CODY_RULE_VALUE : CODY_OK;
    case MALI_JS(0, MALI_JS_HEAD_NEXT_LO):
        job->head = value;
        break;
    case MALI_JS(0, MALI_JS_HEAD_NEXT_HI):
        job->high_halves |= HEAD_HI_WRITTEN;
        break;
    case MALI_JS(0, MALI_JS_AFFINITY_NEXT_LO):
        job->affinity = value;
        break;
    case MALI_JS(0, MALI_JS_AFFINITY_NEXT_HI):
        job->high_halves |= AFFINITY_HI_WRITTEN;
        break;
    case MALI_JS(0, MALI_JS_CONFIG_NEXT):
        job->config = value;
        break;
    default:
        break;
    }
    return CODY_OK;
}

static enum cody_status verify_read(const struct cody_verifier *verifier,
                                    const struct cody_action *read)
{
    enum cody_status status = cody_register_check_read(verifier->gpu, verifier->live, read->reg);

    if (status)
        return status;
    if (read->time_us > CODY_MAX_WAIT_US)
        return CODY_RULE_WAIT;
    /* In a live run this is only a wrong prediction. */
    if (!verifier->live && (read->value & ~(read->mask & mali_stable_bits(read->reg))))
        return CODY_RULE_EXPECTATION;
    return CODY_OK;
}

static enum cody_status verify_delay(struct cody_verifier *verifier, uint32_t time_us)
{
    if (time_us > CODY_MAX_WAIT_US || verifier->delayed_us + time_us > CODY_MAX_TOTAL_DELAY_US)
        return CODY_RULE_WAIT;
    verifier->delayed_us += time_us;
    return CODY_OK;
}

static enum cody_status verify_attach(struct cody_verifier *verifier, uint32_t space, uint32_t on)
{
    if (space >= MALI_SPACES || !(verifier->gpu->features[CODY_FEATURE_AS_PRESENT] >> space & 1))
        return CODY_RULE_UNIT;
    if (on > 1)
        return CODY_RULE_FORM;
    verifier->attached = (verifier->attached & ~(1u << space)) | on << space;
    return CODY_OK;
}

static bool has_sound_flags(const struct cody_verifier *verifier, const struct cody_action *action)
{
    unsigned allowed = action->op == CODY_OP_POLL ? CODY_POLL_DIFFERS : 0;

    if (verifier->live)
        allowed = ~(unsigned)CODY_LIVE_SYMBOLIC;
    return !(action->flags & ~allowed);
}

/* Only a live driver, which may have to stop a faulty job, does more than watch one. */
static bool disturbs_job(const struct cody_verifier *verifier, const struct cody_action *action)
{
    if (cody_action_has_result(action) || action->op == CODY_OP_DELAY)
        return false;
    return !verifier->live || (action->op != CODY_OP_WRITE && action->op != CODY_OP_ATTACH);
}

enum cody_status cody_verify(struct cody_verifier *verifier, const struct cody_action *action)
{
    if (!has_sound_flags(verifier, action))
        return CODY_RULE_FORM;
    if (verifier->running && disturbs_job(verifier, action))
        return CODY_RULE_JOB_RUNNING;
    switch (action->op) {
    case CODY_OP_WRITE:
        return verify_write(verifier, action->reg, action->value);
    case CODY_OP_READ:
    case CODY_OP_POLL:
        return verify_read(verifier, action);
    case CODY_OP_WAIT_IRQ:
        if (verifier->live || (verifier->running && action->value == CODY_IRQ_JOB))
            return CODY_OK;
        return CODY_RULE_EXPECTATION;
    case CODY_OP_DELAY:
        return verify_delay(verifier, action->time_us);
    case CODY_OP_ATTACH:
        return verify_attach(verifier, action->reg, action->value);
    case CODY_OP_MAP:
        return verify_map(verifier, action);
    case CODY_OP_UNMAP:
        return verify_unmap(verifier, action);
    case CODY_OP_UPLOAD:
        return verify_upload(verifier, action);
    case CODY_OP_BIND:
        return verify_bind(verifier, action);
    default:
        return CODY_RULE_FORM;
    }
}

void cody_verify_irq(struct cody_verifier *verifier, uint32_t lines)
{
    if (lines & CODY_IRQ_JOB)
        verifier->running = false;
}
