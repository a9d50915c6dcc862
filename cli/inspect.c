/* cody inspect: what a recording or a plan holds, as text or as JSON. */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/digest.h"
#include "base/file.h"
#include "cli/inspect_plan.h"
#include "cli/listing.h"
#include "cli/recording.h"
#include "client/host/describe.h"
#include "client/seal/bundle.h"
#include "proto/core/family.h"
#include "proto/core/plan.h"

#define TIME_TEXT_SIZE 40

struct inspection {
    const struct cody_replay_info *info;
    struct cody_annex_view annex;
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

static void print_header(const struct inspection *inspection)
{
    const struct cody_replay_info *info = inspection->info;
    const struct cody_recording_header *header = &info->header;
    char digest[CLI_DIGEST_TEXT_SIZE], moment[TIME_TEXT_SIZE];

    cli_print_field("format", "recording, version %u", header->version);
    cli_print_field("GPU", "id 0x%08x, cores 0x%x, in a %s %s",
                    header->gpu.features[CODY_FEATURE_GPU_ID],
                    cody_gpu_architecture(&header->gpu).cores,
                    header->gpu.simulated ? "simulated" : "physical", header->gpu.soc);
    if (cody_gpu_has_stock_driver(&header->gpu))
        cli_print_field("", "recorded through a render node, and not for the raw device");
    for (const char *line = header->stack; *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");

        cli_print_field(line == header->stack ? "stack" : "", "%.*s", length, line);
        line += length;
    }
    cli_print_field("signer", "%s, at %s", info->signer.node, time_text(header->signed_at, moment));
    cli_print_field("root", "%s (%s)", cody_hex(info->signer.root, CODY_KEY_SIZE, digest),
                    inspection->trusted ? "pinned here" : "NOT pinned here");
    cli_print_field("requester", "%s", header->requester);
    cli_print_digest("plan", header->plan_digest);
    cli_print_digest("recipe", header->recipe_digest);
    cli_print_digest("image", header->image_digest);
    cli_print_digest("body", header->body_digest);
    cli_print_field("size", "%zu bytes; the body inflates to %" PRIu64, inspection->file_size,
                    header->body_size);
    cli_print_field("memory", "%" PRIu64 " bytes for the GPU, %" PRIu64 " for the replayer",
                    info->gpu_bytes, info->host_bytes);
    cli_print_field("jobs", "%u", info->jobs);
}

static void print_text(const struct inspection *inspection)
{
    const struct cody_replay_info *info = inspection->info;
    struct cody_reader reader = cody_reader_of(info->body, info->header.body_size);
    struct cody_buffer line = {0};
    struct cody_action action;

    print_header(inspection);
    cli_print_bindings(info->bindings, info->binding_count);
    cli_print_texts("layers", inspection->annex.layer_names);
    cli_print_texts("checks", inspection->annex.checks);
    cli_print_field("actions", "%u", info->actions);
    for (uint32_t index = 1;
         inspection->with_actions && reader.left && cody_action_decode(&reader, &action); index++) {
        cody_buffer_printf(&line, "%10u ", index);
        cody_describe_action(&line, &action, &info->header);
        cli_print_line(&line);
    }
}

static void add_gpu(cJSON *object, const struct cody_gpu_identity *gpu)
{
    const struct cody_family *family = cody_family_of(gpu);

    cli_json_text(object, "soc", gpu->soc);
    cJSON_AddBoolToObject(object, "simulated", gpu->simulated);
    cJSON *features = cJSON_AddObjectToObject(object, "features");

    for (unsigned i = 0; i < family->feature_count; i++) {
        struct cody_buffer name = {0};

        cody_describe_register(&name, gpu, family->feature_regs[i]);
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
        cli_json_buffer(object, (const char *)name.data, &version);
        cody_buffer_free(&name);
        line += length;
    }
}

static void add_signer(cJSON *object, const struct inspection *inspection)
{
    const struct cody_certificate *signer = &inspection->info->signer;
    char moment[TIME_TEXT_SIZE];

    cli_json_text(object, "node", signer->node);
    cli_json_digest(object, "key", signer->key);
    cli_json_digest(object, "root", signer->root);
    cJSON_AddBoolToObject(object, "pinned", inspection->trusted);
    cli_json_text(object, "signed_at", time_text(inspection->info->header.signed_at, moment));
    cli_json_text(object, "not_before", time_text(signer->not_before, moment));
    cli_json_text(object, "not_after", time_text(signer->not_after, moment));
}

static cJSON *action_json(const struct cody_action *action,
                          const struct cody_recording_header *header)
{
    cJSON *object = cJSON_CreateObject();
    struct cody_buffer text = {0};

    cli_json_text(object, "op", cody_op_name(action->op));
    if (action->op <= CODY_OP_POLL) {
        cody_describe_register(&text, &header->gpu, action->reg);
        cli_json_buffer(object, "register", &text);
    }
    if (action->op == CODY_OP_READ || action->op == CODY_OP_POLL)
        cJSON_AddNumberToObject(object, "mask", action->mask);
    if (action->op <= CODY_OP_WAIT_IRQ)
        cJSON_AddNumberToObject(object, "value", action->value);
    if (action->op == CODY_OP_SUBMIT) {
        cJSON_AddNumberToObject(object, "bytes", action->length);
    } else if (action->op >= CODY_OP_MAP) {
        cJSON_AddNumberToObject(object, "address", (double)action->va);
        cJSON_AddNumberToObject(
            object, "bytes", action->op == CODY_OP_UPLOAD ? action->length : (double)action->size);
    }
    if (CODY_SITE_FILE(action->site)) {
        cody_describe_site(&text, action->site, header->sources);
        cli_json_buffer(object, "source", &text);
    }
    cody_describe_action(&text, action, header);
    cli_json_buffer(object, "text", &text);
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
    cli_json_bindings(object, info->bindings, info->binding_count);
    cli_json_texts(object, "layer_names", inspection->annex.layer_names);
    cli_json_texts(object, "checks", inspection->annex.checks);
    cJSON_AddNumberToObject(object, "action_count", info->actions);
    cJSON *list = inspection->with_actions ? cJSON_AddArrayToObject(object, "actions") : NULL;

    while (list && reader.left && cody_action_decode(&reader, &action))
        cJSON_AddItemToArray(list, action_json(&action, &info->header));
}

static bool print_json(const struct inspection *inspection, struct cody_error *error)
{
    const struct cody_recording_header *header = &inspection->info->header;
    cJSON *object = cJSON_CreateObject();

    cJSON_AddNumberToObject(object, "version", header->version);
    add_gpu(cJSON_AddObjectToObject(object, "gpu"), &header->gpu);
    add_stack(cJSON_AddObjectToObject(object, "stack"), header->stack);
    add_signer(cJSON_AddObjectToObject(object, "signer"), inspection);
    cli_json_text(object, "requester", header->requester);
    cli_json_digest(object, "plan_sha256", header->plan_digest);
    cli_json_digest(object, "recipe_sha256", header->recipe_digest);
    cli_json_digest(object, "image_sha256", header->image_digest);
    cli_json_digest(object, "body_sha256", header->body_digest);
    cJSON_AddNumberToObject(object, "body_bytes", (double)header->body_size);
    cJSON_AddNumberToObject(object, "file_bytes", (double)inspection->file_size);
    add_body(object, inspection);
    return cli_json_print(object, error);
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

static bool inspect_recording(const struct cody_buffer *file, const char *path,
                              struct inspection *inspection, bool json, struct cody_error *error)
{
    struct cli_replayer replayer = {0};
    bool done = true;

    if (!cli_replayer_start(&replayer, error))
        return false;
    inspection->trusted = !trust_its_root(&replayer, file);
    inspection->file_size = file->size;
    struct cody_replay *replay = cody_replay_of(&replayer.config, file, path, "", error);

    if (!replay)
        return false;
    inspection->info = cody_replay_info(replay);
    if (!cody_recording_annex(file, path, &inspection->annex, error))
        done = false;
    else if (json)
        done = print_json(inspection, error);
    else
        print_text(inspection);
    cody_replay_close(replay);
    return done;
}

static bool inspect(const char *path, struct inspection *inspection, bool json,
                    struct cody_error *error)
{
    struct cody_buffer file = {0};

    if (cody_path_is_bundle(path))
        return cli_inspect_bundle(path, json, inspection->with_actions, error);
    bool done = cody_file_read(path, CODY_MAX_RECORDING_SIZE, &file, error);

    if (done && cody_is_plan(file.data, file.size))
        done = cli_inspect_plan(&file, json, inspection->with_actions, error) ||
               cody_fail_within(error, "%s", path);
    else if (done)
        done = inspect_recording(&file, path, inspection, json, error);
    cody_buffer_free(&file);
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
    .summary = "show a recording's GPU, signer, buffers and actions, or a plan's layers",
    .usage = "FILE.cody|PLAN|BUNDLE [--json] [--summary]\n\n"
             "  --json     prints one JSON object\n"
             "  --summary  leaves the actions, or the dispatches, out\n",
    .run = run,
};
CLI_REGISTER(command);
