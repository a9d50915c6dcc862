/* cody inspect: what a recording holds, as text or as JSON. */
#include <cjson/cJSON.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/digest.h"
#include "base/file.h"
#include "cli/recording.h"
#include "client/host/describe.h"

#define DIGEST_TEXT_SIZE (2 * CODY_DIGEST_SIZE + 1)
#define TIME_TEXT_SIZE 40

struct inspection {
    const struct cody_replay_info *info;
    size_t file_size;
    bool trusted;
    bool with_actions;
};

static const char *time_text(uint64_t seconds, char text[TIME_TEXT_SIZE])
{
    time_t moment = (time_t)seconds;
    struct tm parts;

    if (moment < 0 || !gmtime_r(&moment, &parts))
        return "never";
    strftime(text, TIME_TEXT_SIZE, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return text;
}

/* Prints and empties a line, whatever the names in it hold. */
static void print_line(struct cody_buffer *line)
{
    struct cody_buffer printable = {0};

    cody_describe_text(&printable, (const char *)line->data, line->size);
    puts((const char *)printable.data);
    cody_buffer_free(&printable);
    cody_buffer_free(line);
}

static void print_field(const char *name, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static void print_field(const char *name, const char *format, ...)
{
    struct cody_error value;
    struct cody_buffer line = {0};
    va_list args;

    va_start(args, format);
    cody_error_vset(&value, format, args);
    va_end(args);
    cody_buffer_printf(&line, "%-10s %s", name, value.text);
    print_line(&line);
}

static void print_header(const struct inspection *inspection)
{
    const struct cody_replay_info *info = inspection->info;
    const struct cody_recording_header *header = &info->header;
    char digest[DIGEST_TEXT_SIZE], moment[TIME_TEXT_SIZE];

    print_field("GPU", "id 0x%08x, cores 0x%x, in a %s %s",
                header->gpu.features[CODY_FEATURE_GPU_ID],
                header->gpu.features[CODY_FEATURE_SHADER_PRESENT_LO],
                header->gpu.simulated ? "simulated" : "physical", header->gpu.soc);
    for (const char *line = header->stack; *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");

        print_field(line == header->stack ? "stack" : "", "%.*s", length, line);
        line += length;
    }
    print_field("signer", "%s, at %s", info->signer.node, time_text(header->signed_at, moment));
    print_field("root", "%s (%s)", cody_hex(info->signer.root, CODY_KEY_SIZE, digest),
                inspection->trusted ? "pinned here" : "NOT pinned here");
    print_field("requester", "%s", header->requester);
    print_field("plan", "%s", cody_hex(header->plan_digest, CODY_DIGEST_SIZE, digest));
    print_field("image", "%s", cody_hex(header->image_digest, CODY_DIGEST_SIZE, digest));
    print_field("body", "%s", cody_hex(header->body_digest, CODY_DIGEST_SIZE, digest));
    print_field("size", "%zu bytes; the body inflates to %" PRIu64, inspection->file_size,
                header->body_size);
    print_field("memory", "%" PRIu64 " bytes for the GPU, %" PRIu64 " for the replayer",
                info->gpu_bytes, info->host_bytes);
    print_field("jobs", "%u", info->jobs);
}

static void print_text(const struct inspection *inspection)
{
    const struct cody_replay_info *info = inspection->info;
    struct cody_reader reader = cody_reader_of(info->body, info->header.body_size);
    struct cody_buffer line = {0};
    struct cody_action action;

    print_header(inspection);
    print_field("bindings", "%u", info->binding_count);
    for (uint32_t i = 0; i < info->binding_count; i++) {
        cody_buffer_printf(&line, "%11s", "");
        cody_describe_binding(&line, &info->bindings[i]);
        print_line(&line);
    }
    print_field("actions", "%u", info->actions);
    for (uint32_t index = 1;
         inspection->with_actions && reader.left && cody_action_decode(&reader, &action); index++) {
        cody_buffer_printf(&line, "%10u ", index);
        cody_describe_action(&line, &action, info->header.sources);
        print_line(&line);
    }
}

/* Adds the text, made printable and so valid in JSON, and empties it. */
static void add_buffer(cJSON *object, const char *key, struct cody_buffer *text)
{
    struct cody_buffer printable = {0};

    cody_describe_text(&printable, (const char *)text->data, text->size);
    cJSON_AddStringToObject(object, key, (const char *)printable.data);
    cody_buffer_free(&printable);
    cody_buffer_free(text);
}

static void add_text(cJSON *object, const char *key, const char *text)
{
    struct cody_buffer copy = {0};

    cody_buffer_add(&copy, text, strlen(text));
    add_buffer(object, key, &copy);
}

static void add_digest(cJSON *object, const char *key, const uint8_t digest[CODY_DIGEST_SIZE])
{
    char text[DIGEST_TEXT_SIZE];

    cJSON_AddStringToObject(object, key, cody_hex(digest, CODY_DIGEST_SIZE, text));
}

static void add_gpu(cJSON *object, const struct cody_gpu_identity *gpu)
{
    add_text(object, "soc", gpu->soc);
    cJSON_AddBoolToObject(object, "simulated", gpu->simulated);
    cJSON *features = cJSON_AddObjectToObject(object, "features");

    for (unsigned i = 0; i < CODY_FEATURES; i++) {
        struct cody_buffer name = {0};

        cody_describe_register(&name, cody_feature_regs[i]);
        cJSON_AddNumberToObject(features, (const char *)name.data, gpu->features[i]);
        cody_buffer_free(&name);
    }
}

static void add_stack(cJSON *object, const char *stack)
{
    for (const char *line = stack; *line; line += *line == '\n') {
        size_t name_length = strcspn(line, " \n"), length = strcspn(line, "\n");
        size_t skipped = name_length + (name_length < length);
        struct cody_buffer name = {0}, version = {0};

        cody_describe_text(&name, line, name_length);
        cody_buffer_add(&version, line + skipped, length - skipped);
        add_buffer(object, (const char *)name.data, &version);
        cody_buffer_free(&name);
        line += length;
    }
}

static void add_signer(cJSON *object, const struct inspection *inspection)
{
    const struct cody_certificate *signer = &inspection->info->signer;
    char moment[TIME_TEXT_SIZE];

    add_text(object, "node", signer->node);
    add_digest(object, "key", signer->key);
    add_digest(object, "root", signer->root);
    cJSON_AddBoolToObject(object, "pinned", inspection->trusted);
    add_text(object, "signed_at", time_text(inspection->info->header.signed_at, moment));
    add_text(object, "not_before", time_text(signer->not_before, moment));
    add_text(object, "not_after", time_text(signer->not_after, moment));
}

static cJSON *binding_json(const struct cody_binding *binding)
{
    cJSON *object = cJSON_CreateObject();

    add_text(object, "name", binding->name);
    add_text(object, "role", cody_role_name(binding->role));
    add_text(object, "type", cody_type_name(binding->type));
    cJSON *shape = cJSON_AddArrayToObject(object, "shape");

    for (unsigned i = 0; i < binding->rank; i++)
        cJSON_AddItemToArray(shape, cJSON_CreateNumber(binding->dims[i]));
    cJSON_AddNumberToObject(object, "bytes", (double)cody_binding_size(binding));
    return object;
}

static cJSON *action_json(const struct cody_action *action, const char *sources)
{
    cJSON *object = cJSON_CreateObject();
    struct cody_buffer text = {0};

    add_text(object, "op", cody_op_name(action->op));
    if (action->op <= CODY_OP_POLL) {
        cody_describe_register(&text, action->reg);
        add_buffer(object, "register", &text);
    }
    if (action->op == CODY_OP_READ || action->op == CODY_OP_POLL)
        cJSON_AddNumberToObject(object, "mask", action->mask);
    if (action->op <= CODY_OP_WAIT_IRQ)
        cJSON_AddNumberToObject(object, "value", action->value);
    if (action->op >= CODY_OP_MAP) {
        cJSON_AddNumberToObject(object, "address", (double)action->va);
        cJSON_AddNumberToObject(
            object, "bytes", action->op == CODY_OP_UPLOAD ? action->length : (double)action->size);
    }
    if (CODY_SITE_FILE(action->site)) {
        cody_describe_site(&text, action->site, sources);
        add_buffer(object, "source", &text);
    }
    cody_describe_action(&text, action, sources);
    add_buffer(object, "text", &text);
    return object;
}

static void add_body(cJSON *object, const struct inspection *inspection)
{
    const struct cody_replay_info *info = inspection->info;
    struct cody_reader reader = cody_reader_of(info->body, info->header.body_size);
    cJSON *memory = cJSON_AddObjectToObject(object, "memory");
    struct cody_action action;

    cJSON_AddNumberToObject(memory, "gpu_bytes", (double)info->gpu_bytes);
    cJSON_AddNumberToObject(memory, "host_bytes", (double)info->host_bytes);
    cJSON_AddNumberToObject(object, "jobs", info->jobs);
    cJSON *list = cJSON_AddArrayToObject(object, "bindings");

    for (uint32_t i = 0; i < info->binding_count; i++)
        cJSON_AddItemToArray(list, binding_json(&info->bindings[i]));
    cJSON_AddNumberToObject(object, "action_count", info->actions);
    list = inspection->with_actions ? cJSON_AddArrayToObject(object, "actions") : NULL;
    while (list && reader.left && cody_action_decode(&reader, &action))
        cJSON_AddItemToArray(list, action_json(&action, info->header.sources));
}

static bool print_json(const struct inspection *inspection, struct cody_error *error)
{
    const struct cody_recording_header *header = &inspection->info->header;
    cJSON *object = cJSON_CreateObject();

    cJSON_AddNumberToObject(object, "version", CODY_RECORDING_VERSION);
    add_gpu(cJSON_AddObjectToObject(object, "gpu"), &header->gpu);
    add_stack(cJSON_AddObjectToObject(object, "stack"), header->stack);
    add_signer(cJSON_AddObjectToObject(object, "signer"), inspection);
    add_text(object, "requester", header->requester);
    add_digest(object, "plan_sha256", header->plan_digest);
    add_digest(object, "image_sha256", header->image_digest);
    add_digest(object, "body_sha256", header->body_digest);
    cJSON_AddNumberToObject(object, "body_bytes", (double)header->body_size);
    cJSON_AddNumberToObject(object, "file_bytes", (double)inspection->file_size);
    add_body(object, inspection);
    char *text = cJSON_Print(object);

    cJSON_Delete(object);
    if (!text)
        return cody_fail(error, "out of memory; try --summary");
    puts(text);
    free(text);
    return true;
}

/* Looking does no harm, so a recording of any cloud is loaded, under the root that it names. */
static bool trust_its_root(struct cli_replayer *replayer, const struct cody_buffer *file)
{
    const struct cody_crypto *crypto = &cody_process_host.crypto;
    struct cody_recording_parts parts;
    struct cody_recording_header header;
    struct cody_certificate signer;

    if (cody_recording_split(file->data, file->size, crypto, &parts) ||
        cody_recording_header_open(parts.header, parts.header_size, crypto, replayer->config.roots,
                                   &header, &signer) != CODY_OTHER_CLOUD)
        return false;
    memcpy(replayer->roots.keys[0], signer.root, CODY_KEY_SIZE);
    replayer->config.roots.count = 1;
    return true;
}

static bool inspect(const char *path, struct inspection *inspection, bool json,
                    struct cody_error *error)
{
    struct cli_replayer replayer = {0};
    struct cody_buffer file = {0};
    bool done = true;

    if (!cli_replayer_start(&replayer, error) ||
        !cody_file_read(path, CODY_MAX_RECORDING_SIZE, &file, error))
        return false;
    inspection->trusted = !trust_its_root(&replayer, &file);
    inspection->file_size = file.size;
    struct cody_replay *replay = cody_replay_of(&replayer.config, &file, path, "", error);

    cody_buffer_free(&file);
    if (!replay)
        return false;
    inspection->info = cody_replay_info(replay);
    if (json)
        done = print_json(inspection, error);
    else
        print_text(inspection);
    cody_replay_close(replay);
    return done;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"summary", no_argument, NULL, 's'}, {0}};
    struct inspection inspection = {.with_actions = true};
    const char *path;
    bool json = false;

    for (int option; (option = cli_option(argc, argv, "", options, error)) != -1;) {
        if (option == 'j')
            json = true;
        else if (option == 's')
            inspection.with_actions = false;
        else
            return CLI_USAGE;
    }
    if (cli_recording_argument(argc, argv, &path, error))
        return CLI_USAGE;
    return inspect(path, &inspection, json, error) ? CLI_DONE : CLI_FAILED;
}

static const struct cli_command command = {
    .name = "inspect",
    .summary = "show a recording's GPU, stack, signer, buffers, memory and actions",
    .usage = "FILE.cody [--json] [--summary]\n\n"
             "  --json     prints one JSON object\n"
             "  --summary  leaves the actions out\n",
    .run = run,
};
CLI_REGISTER(command);
