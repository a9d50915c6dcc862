#include "client/host/describe.h"

#include <inttypes.h>
#include <string.h>

#include "proto/core/annex.h"
#include "proto/core/expr.h"
#include "proto/core/names.h"

static const char *name_in(const char *const *names, size_t count, unsigned index)
{
    return index < count && names[index] ? names[index] : "unknown";
}

const char *cody_op_name(unsigned op)
{
    static const char *const names[] = {
        [CODY_OP_WRITE] = "write",       [CODY_OP_READ] = "read",     [CODY_OP_POLL] = "poll",
        [CODY_OP_WAIT_IRQ] = "wait-irq", [CODY_OP_DELAY] = "delay",   [CODY_OP_ATTACH] = "attach",
        [CODY_OP_MAP] = "map",           [CODY_OP_UNMAP] = "unmap",   [CODY_OP_UPLOAD] = "upload",
        [CODY_OP_BIND] = "bind",         [CODY_OP_SUBMIT] = "submit",
    };

    return name_in(names, CODY_COUNT(names), op);
}

const char *cody_role_name(unsigned role)
{
    static const char *const names[] = {
        [CODY_ROLE_INPUT] = "input",       [CODY_ROLE_WEIGHT] = "weight",
        [CODY_ROLE_OUTPUT] = "output",     [CODY_ROLE_SCRATCH] = "scratch",
        [CODY_ROLE_CONSTANT] = "constant", [CODY_ROLE_STATE] = "state",
        [CODY_ROLE_STATUS] = "status",     [CODY_ROLE_CACHE] = "cache",
    };

    return name_in(names, CODY_COUNT(names), role);
}

/* The length of the printable UTF-8 character at `at`, or 0. */
static size_t printable_length(const uint8_t *at, size_t left)
{
    static const uint32_t lowest[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};

    if (*at < 0xc0 || *at > 0xf7)
        return *at >= ' ' && *at < 0x7f;
    size_t length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    uint32_t code = *at & 0x7fu >> length;

    for (size_t i = 1; i < length; i++) {
        if (i == left || (at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;

    return code >= lowest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

void cody_describe_text(struct cody_buffer *text, const char *name, size_t length)
{
    cody_buffer_extend(text, 0);
    for (size_t at = 0, size; at < length; at += size ? size : 1) {
        size = printable_length((const uint8_t *)name + at, length - at);
        cody_buffer_add(text, size ? name + at : "?", size ? size : 1);
    }
}

void cody_describe_register(struct cody_buffer *text, const struct cody_gpu_identity *gpu,
                            uint32_t reg)
{
    unsigned unit;
    const struct cody_register_name *known = cody_register_find(gpu, reg, &unit);

    if (!known)
        cody_buffer_printf(text, "0x%x", reg);
    else if (known->units)
        cody_buffer_printf(text, "%s[%u]", known->name, unit);
    else
        cody_buffer_printf(text, "%s", known->name);
}

void cody_describe_site(struct cody_buffer *text, uint32_t site, const char *sources)
{
    if (!CODY_SITE_FILE(site))
        return;
    for (unsigned file = 1; file < CODY_SITE_FILE(site) && *sources; file++) {
        sources += strcspn(sources, "\n");
        sources += *sources == '\n';
    }
    if (*sources)
        cody_describe_text(text, sources, strcspn(sources, "\n"));
    else
        cody_buffer_printf(text, "file %u", CODY_SITE_FILE(site));
    cody_buffer_printf(text, ":%u", CODY_SITE_LINE(site));
}

void cody_describe_binding(struct cody_buffer *text, const struct cody_binding *binding)
{
    cody_buffer_printf(text, "%s ", cody_role_name(binding->role));
    cody_describe_text(text, binding->name, strlen(binding->name));
    cody_buffer_printf(text, " %s[", cody_type_name(binding->type));
    for (unsigned i = 0; i < binding->rank; i++)
        cody_buffer_printf(text, "%s%u", i ? "x" : "", binding->dims[i]);
    cody_buffer_printf(text, "]");
}

static void describe_access(struct cody_buffer *text, const struct cody_gpu_identity *gpu,
                            const struct cody_action *action)
{
    char expression[CODY_EXPR_MAX_TEXT];

    cody_describe_register(text, gpu, action->reg);
    if (action->op == CODY_OP_WRITE) {
        if (!(action->flags & CODY_LIVE_SYMBOLIC))
            cody_buffer_printf(text, " = 0x%x", action->value);
        else if (action->data) /* which a report's action has lost */
            cody_buffer_printf(text, " = %s",
                               cody_expr_print(action->data, action->length, expression));
        return;
    }
    if (action->mask != ~0u)
        cody_buffer_printf(text, " & 0x%x", action->mask);
    cody_buffer_printf(text, " %s 0x%x",
                       action->flags & CODY_POLL_DIFFERS ? "!=" : "==", action->value);
    if (action->op == CODY_OP_POLL)
        cody_buffer_printf(text, " within %u us", action->time_us);
}

static void describe_memory(struct cody_buffer *text, const struct cody_action *action)
{
    struct cody_reader reader = cody_reader_of(action->data, action->length);
    struct cody_binding binding;

    cody_buffer_printf(text, "%" PRIu64 " bytes at 0x%" PRIx64,
                       action->op == CODY_OP_UPLOAD ? action->length : action->size, action->va);
    if (action->op == CODY_OP_MAP)
        cody_buffer_printf(text, " %c%c%c", action->value & CODY_ACCESS_READ ? 'r' : '-',
                           action->value & CODY_ACCESS_WRITE ? 'w' : '-',
                           action->value & CODY_ACCESS_EXECUTE ? 'x' : '-');
    if (action->op == CODY_OP_BIND && action->data && cody_binding_decode(&reader, &binding)) {
        cody_buffer_printf(text, " as ");
        cody_describe_binding(text, &binding);
    }
}

void cody_describe_action(struct cody_buffer *text, const struct cody_action *action,
                          const struct cody_recording_header *header)
{
    cody_buffer_printf(text, "%s ", cody_op_name(action->op));
    switch (action->op) {
    case CODY_OP_WRITE:
    case CODY_OP_READ:
    case CODY_OP_POLL:
        describe_access(text, &header->gpu, action);
        break;
    case CODY_OP_WAIT_IRQ:
        cody_buffer_printf(text, "on%s%s%s%s", action->value & CODY_IRQ_JOB ? " job" : "",
                           action->value & CODY_IRQ_MMU ? " mmu" : "",
                           action->value & CODY_IRQ_GPU ? " gpu" : "",
                           action->value ? "" : " no line");
        break;
    case CODY_OP_DELAY:
        cody_buffer_printf(text, "%u us", action->time_us);
        break;
    case CODY_OP_ATTACH:
        cody_buffer_printf(text, "%s to address space %u", action->value ? "tables" : "nothing",
                           action->reg);
        break;
    case CODY_OP_MAP:
    case CODY_OP_UNMAP:
    case CODY_OP_UPLOAD:
    case CODY_OP_BIND:
        describe_memory(text, action);
        break;
    case CODY_OP_SUBMIT:
        cody_buffer_printf(text, "a command stream of %u bytes", action->length);
        break;
    default:
        cody_buffer_printf(text, "op %u", action->op);
    }
    if (CODY_SITE_FILE(action->site)) {
        cody_buffer_printf(text, " (");
        cody_describe_site(text, action->site, header->sources);
        cody_buffer_printf(text, ")");
    }
}

static void describe_run(struct cody_buffer *text, const struct cody_replay_info *info,
                         const struct cody_replay_report *report)
{
    if (report->status == CODY_MISMATCH)
        cody_buffer_printf(text, "; the GPU gave 0x%" PRIx64, report->found);
    else if (report->status != CODY_RUN_TIMEOUT && report->job)
        cody_buffer_printf(text, "; job %u of %u has status 0x%x", report->job, info->jobs,
                           report->job_status);
    if (report->mmu_status)
        cody_buffer_printf(text, ", MMU fault 0x%x at 0x%" PRIx64, report->mmu_status,
                           report->fault_address);
    if (report->attempts > 1)
        cody_buffer_printf(text, "; tried %u times", report->attempts);
}

/* What follows the status's own words, where no action is to blame. */
static void describe_cause(struct cody_buffer *text, const struct cody_replay_info *info,
                           const struct cody_replay_report *report, const char *gpu)
{
    switch (report->status) {
    case CODY_CUT_SHORT:
    case CODY_DAMAGED:
        cody_buffer_printf(text, "; copy or record it again");
        break;
    case CODY_NEWER_VERSION:
        cody_buffer_printf(text, "; update cody");
        break;
    case CODY_OTHER_CLOUD:
        cody_buffer_printf(text,
                           " (node %s), whose root is not pinned here; use the $CODY_HOME that "
                           "recorded it, `cody enroll` with that cloud, or record it again",
                           info->signer.node);
        break;
    case CODY_OTHER_GPU:
        cody_buffer_printf(text, ": its ");
        cody_describe_register(text, &info->header.gpu,
                               cody_family_of(&info->header.gpu)->feature_regs[report->which]);
        cody_buffer_printf(text, " is 0x%x and that of %s is 0x%" PRIx64,
                           info->header.gpu.features[report->which], gpu, report->found);
        break;
    case CODY_OTHER_SOC:
        if (cody_gpu_has_stock_driver(&info->header.gpu))
            cody_buffer_printf(text,
                               ": any, through a render node (--gpu drm:), and no raw device");
        else
            cody_buffer_printf(text, ", the %s", info->header.gpu.soc);
        break;
    case CODY_SIMULATED:
        cody_buffer_printf(text, " and %s is a physical one; pass --allow-simulated", gpu);
        break;
    case CODY_OVER_LIMIT:
        cody_buffer_printf(text, ": %" PRIu64 " bytes against %" PRIu64, report->found,
                           report->limit);
        break;
    case CODY_UNBOUND:
        cody_buffer_printf(text, ": ");
        cody_describe_binding(text, &info->bindings[report->which]);
        break;
    default:
        break;
    }
}

enum cody_cause cody_status_cause(enum cody_status status)
{
    switch (status) {
    case CODY_NOT_A_RECORDING:
    case CODY_CUT_SHORT:
    case CODY_DAMAGED:
    case CODY_NEWER_VERSION:
    case CODY_OTHER_WEIGHTS:
        return CODY_CAUSE_FILE;
    case CODY_OTHER_CLOUD:
    case CODY_BAD_SIGNATURE:
    case CODY_OUTSIDE_VALIDITY:
    case CODY_BODY_ALTERED:
    case CODY_SIMULATED:
        return CODY_CAUSE_REFUSED;
    case CODY_PREEMPTED:
        return CODY_CAUSE_CANCELLED;
    case CODY_OVER_LIMIT:
    case CODY_NO_MEMORY:
        return CODY_CAUSE_MEMORY;
    case CODY_UNBOUND:
    case CODY_MISUSE:
        return CODY_CAUSE_ARGUMENT;
    case CODY_CHECK_FAILED:
        return CODY_CAUSE_CHECK;
    default:
        return cody_status_is_rule(status) ? CODY_CAUSE_REFUSED : CODY_CAUSE_GPU;
    }
}

bool cody_status_check(enum cody_status status, struct cody_error *error)
{
    return !status ||
           cody_fail_as(error, cody_status_cause(status), "%s", cody_status_text(status));
}

bool cody_describe_check(struct cody_reader checks, uint32_t number, struct cody_error *error)
{
    const char *text = cody_annex_text(checks, number);

    if (text)
        return cody_fail_as(error, CODY_CAUSE_CHECK, "%s", text);
    return cody_fail_as(error, CODY_CAUSE_CHECK, "%s, at check %u",
                        cody_status_text(CODY_CHECK_FAILED), number);
}

bool cody_describe_failure(const struct cody_replay *replay, const char *path, const char *gpu,
                           struct cody_error *error)
{
    const struct cody_replay_report *report = cody_replay_report(replay);
    const struct cody_replay_info *info = cody_replay_info(replay);
    struct cody_buffer text = {0};

    cody_buffer_printf(&text, "%s%s",
                       cody_status_is_rule(report->status) ? "the verifier refuses it: " : "",
                       cody_status_text(report->status));
    if (report->index) {
        cody_buffer_printf(&text, ", at action %u: ", report->index);
        cody_describe_action(&text, &report->action, &info->header);
        describe_run(&text, info, report);
    } else {
        describe_cause(&text, info, report, gpu);
    }
    if ((report->status >= CODY_OTHER_GPU && report->status <= CODY_SIMULATED) ||
        report->status == CODY_OTHER_FAMILY)
        cody_buffer_printf(&text, "%s record it again: `cody record MODEL -o %s --gpu %s`",
                           report->status == CODY_SIMULATED ? ", or" : ";", path, gpu);
    cody_error_set(error, "%s: %s", path, (const char *)text.data);
    cody_buffer_free(&text);
    return cody_error_blame(error, cody_status_cause(report->status));
}
