#include "cli/tensors.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/classes.h"
#include "cli/files.h"
#include "workload/files/npy.h"

#define MAX_FILE_STEM 200

/* What belongs to one binding. */
struct port {
    const char *path; /* an input's file or folder */
    char **files;     /* the names in that folder, sorted */
    size_t file_count;
    bool is_image; /* what was read last */
    char *stem;    /* an output's file name, without .npy */
};

struct batch {
    const struct cli_tensors *options;
    const struct cody_binding *bindings;
    size_t count, output_count;
    struct port *ports;
    void **data;
    const struct port *folder; /* the first input that is one; its files name the runs */
    bool keeps_extensions; /* in the names of the runs' folders, which would otherwise collide */
    struct cli_labels labels;
};

static enum cli_status parse_channels(const char *option, const char *text, bool divides,
                                      struct cody_per_channel *to, struct cody_error *error)
{
    char *end;

    to->count = 0;
    for (const char *at = text; to->count < CODY_COUNT(to->values); at = end + 1) {
        float value = strtof(at, &end);

        if (end == at || !isfinite(value) || (divides && value == 0) || (*end && *end != ','))
            break;
        to->values[to->count++] = value;
        if (!*end)
            return CLI_DONE;
    }
    return cli_usage(error, "%s %s: expected up to four numbers%s, as in 0.5 or 0.2,0.3,0.4",
                     option, text, divides ? " other than 0" : "");
}

enum cli_status cli_tensors_option(struct cli_tensors *tensors, int option, const char *value,
                                   struct cody_error *error)
{
    switch (option) {
    case CLI_OPTION_INPUT:
        tensors->inputs = cody_resize(tensors->inputs, tensors->input_count + 1, sizeof(value));
        tensors->inputs[tensors->input_count++] = value;
        return CLI_DONE;
    case CLI_OPTION_OUTPUT_DIR:
        tensors->output_dir = value;
        return *value ? CLI_DONE : cli_usage(error, "--output-dir needs a folder's name");
    case CLI_OPTION_LABELS:
        tensors->labels = value;
        return CLI_DONE;
    case CLI_OPTION_TOP:
        return cli_number("--top", value, 1, INT32_MAX, &tensors->top, error) ? CLI_DONE
                                                                              : CLI_USAGE;
    case CLI_OPTION_MEAN:
        return parse_channels("--mean", value, false, &tensors->normalisation.mean, error);
    case CLI_OPTION_STD:
        return parse_channels("--std", value, true, &tensors->normalisation.std, error);
    default:
        return CLI_USAGE;
    }
}

enum cli_status cli_tensors_check(const struct cli_tensors *tensors, struct cody_error *error)
{
    if (!tensors->output_dir && !tensors->top && !tensors->labels)
        return cli_usage(error, "give --output-dir to keep the outputs, or --top to print classes");
    return CLI_DONE;
}

void cli_tensors_free(struct cli_tensors *tensors)
{
    free(tensors->inputs);
    *tensors = (struct cli_tensors){0};
}

static bool is_input(const struct batch *batch, size_t i)
{
    return batch->bindings[i].role == CODY_ROLE_INPUT;
}

static bool fail_listing_inputs(const struct batch *batch, const char *problem, const char *subject,
                                struct cody_error *error)
{
    struct cody_buffer names = {0};

    for (size_t i = 0; i < batch->count; i++)
        if (is_input(batch, i))
            cody_buffer_printf(&names, "%s%s", names.size ? ", " : "", batch->bindings[i].name);
    cody_error_set(error, "%s %s; give one --input [NAME=]FILE for each of: %s", problem, subject,
                   names.size ? (char *)names.data : "(the model has no inputs)");
    cody_buffer_free(&names);
    return false;
}

/* The input that an argument starts with, or `count`. Names and paths may both hold a '='. */
static size_t named_input(const struct batch *batch, const char *argument)
{
    size_t found = batch->count, longest = 0;

    for (size_t i = 0; i < batch->count; i++) {
        size_t length = strlen(batch->bindings[i].name);

        if (is_input(batch, i) && length > longest &&
            !strncmp(argument, batch->bindings[i].name, length) && argument[length] == '=') {
            found = i;
            longest = length;
        }
    }
    return found;
}

/* Arguments without a name go, in order, to the inputs that no argument names. */
static bool assign_inputs(struct batch *batch, struct cody_error *error)
{
    const struct cli_tensors *options = batch->options;
    size_t next = 0;

    for (size_t i = 0; i < options->input_count; i++) {
        size_t input = named_input(batch, options->inputs[i]);

        if (input == batch->count)
            continue;
        if (batch->ports[input].path)
            return fail_listing_inputs(batch, "two files for", batch->bindings[input].name, error);
        batch->ports[input].path = options->inputs[i] + strlen(batch->bindings[input].name) + 1;
    }
    for (size_t i = 0; i < options->input_count; i++) {
        const char *argument = options->inputs[i];

        if (named_input(batch, argument) < batch->count)
            continue;
        while (next < batch->count && (!is_input(batch, next) || batch->ports[next].path))
            next++;
        if (next == batch->count || (strchr(argument, '=') && access(argument, F_OK)))
            return fail_listing_inputs(batch, "no input takes", argument, error);
        batch->ports[next].path = argument;
    }
    for (size_t i = 0; i < batch->count; i++)
        if (is_input(batch, i) && !batch->ports[i].path)
            return fail_listing_inputs(batch, "no file for", batch->bindings[i].name, error);
    return true;
}

/* Hidden files and folders within the folder are no inputs. */
static bool list_folder(struct port *port, struct cody_error *error)
{
    struct dirent **entries;
    int count = scandir(port->path, &entries, NULL, versionsort);

    if (count < 0)
        return cody_fail(error, "cannot read %s: %s", port->path, strerror(errno));
    port->files = cody_alloc((size_t)count, sizeof(*port->files));
    for (int i = 0; i < count; i++) {
        char *path = cody_format("%s/%s", port->path, entries[i]->d_name);

        if (entries[i]->d_name[0] != '.' && !cli_is_folder(path))
            port->files[port->file_count++] = cody_format("%s", entries[i]->d_name);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return port->file_count || cody_fail(error, "the folder %s holds no files", port->path);
}

static int stem_length(const char *name)
{
    const char *dot = strrchr(name, '.');

    return (int)(dot ? (size_t)(dot - name) : strlen(name));
}

static int compare_stems(const void *left, const void *right)
{
    const char *one = *(const char *const *)left, *other = *(const char *const *)right;
    int length = stem_length(one);

    return length == stem_length(other) ? strncasecmp(one, other, (size_t)length)
                                        : length - stem_length(other);
}

static bool stems_collide(const struct port *folder)
{
    char **sorted = cody_alloc(folder->file_count, sizeof(*sorted));
    bool collide = false;

    memcpy(sorted, folder->files, folder->file_count * sizeof(*sorted));
    qsort(sorted, folder->file_count, sizeof(*sorted), compare_stems);
    for (size_t i = 1; i < folder->file_count; i++)
        collide |= !compare_stems(&sorted[i - 1], &sorted[i]);
    free(sorted);
    return collide;
}

static bool list_folders(struct batch *batch, struct cody_error *error)
{
    for (struct port *port = batch->ports; port < batch->ports + batch->count; port++) {
        if (!port->path || !cli_is_folder(port->path))
            continue;
        if (!list_folder(port, error))
            return false;
        if (!batch->folder) {
            batch->folder = port;
            batch->keeps_extensions = stems_collide(port);
        }
        if (port->file_count != batch->folder->file_count)
            return cody_fail(error, "%s holds %zu files but %s holds %zu; they are paired in order",
                             batch->folder->path, batch->folder->file_count, port->path,
                             port->file_count);
    }
    return true;
}

static bool stem_is_taken(const struct batch *batch, const char *stem)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->ports[i].stem && !strcasecmp(batch->ports[i].stem, stem))
            return true;
    return false;
}

/* Letters of any script, digits, '_', and after the start '.' and '-', are safe. */
static char *output_stem(const struct batch *batch, const char *name)
{
    char *safe = cody_format("%.*s", MAX_FILE_STEM, name);

    for (char *at = safe; *at; at++) {
        unsigned char c = (unsigned char)*at, lower = c | 0x20;

        if (c < 0x80 && !(lower >= 'a' && lower <= 'z') && !(c >= '0' && c <= '9') &&
            !(at > safe && (c == '.' || c == '-')))
            *at = '_';
    }
    char *stem = cody_format("%s", safe);

    for (unsigned copy = 2; stem_is_taken(batch, stem); copy++) {
        free(stem);
        stem = cody_format("%s-%u", safe, copy);
    }
    free(safe);
    return stem;
}

static bool read_labels(struct batch *batch, struct cody_error *error)
{
    size_t classes = 0;

    if (!cli_labels_read(&batch->labels, batch->options->labels, error))
        return false;
    for (size_t i = 0; i < batch->count && classes != batch->labels.count; i++)
        if (batch->ports[i].stem)
            classes = cli_class_count(&batch->bindings[i]);
    return classes == batch->labels.count ||
           cody_fail(error, "%s has %zu labels, but the model gives %zu classes",
                     batch->options->labels, batch->labels.count, classes);
}

static bool prepare(struct batch *batch, struct cody_error *error)
{
    for (size_t i = 0; i < batch->count; i++) {
        const struct cody_binding *binding = &batch->bindings[i];

        if (binding->role == CODY_ROLE_OUTPUT) {
            batch->ports[i].stem = output_stem(batch, binding->name);
            batch->output_count++;
        }
        if (binding->role == CODY_ROLE_OUTPUT || binding->role == CODY_ROLE_INPUT)
            batch->data[i] = cody_alloc(cody_binding_size(binding), 1);
    }
    return assign_inputs(batch, error) && list_folders(batch, error) &&
           (!batch->options->labels || read_labels(batch, error));
}

/* A single file beside a folder serves every run, and is read for the first. */
static bool read_inputs(struct batch *batch, size_t run, struct cody_error *error)
{
    const struct cody_normalisation *normalisation = &batch->options->normalisation;
    bool any_image = false;

    for (size_t i = 0; i < batch->count; i++) {
        struct port *port = &batch->ports[i];

        if (!port->path || (run && !port->files))
            continue;
        char *path = port->files ? cody_format("%s/%s", port->path, port->files[run]) : NULL;
        bool done = cody_input_read(path ? path : port->path, &batch->bindings[i], normalisation,
                                    batch->data[i], &port->is_image, error);

        free(path);
        if (!done)
            return false;
    }
    for (size_t i = 0; i < batch->count; i++)
        any_image |= batch->ports[i].is_image;
    if (!any_image && (normalisation->mean.count || normalisation->std.count))
        return cody_fail(error,
                         "--mean and --std apply to PNG and JPEG inputs only; leave them out");
    return true;
}

static bool write_outputs(const struct batch *batch, const char *run_name, struct cody_error *error)
{
    int length = batch->keeps_extensions ? (int)strlen(run_name) : stem_length(run_name);
    char *folder =
        cody_format("%s%s%.*s", batch->options->output_dir, length ? "/" : "", length, run_name);
    bool done = cody_folder_make(folder, 0777, error);

    for (size_t i = 0; done && i < batch->count; i++) {
        const struct cody_binding *binding = &batch->bindings[i];
        struct cody_tensor tensor = {binding->type, cody_shape_of(binding), batch->data[i]};

        if (!batch->ports[i].stem)
            continue;
        char *path = cody_format("%s/%s.npy", folder, batch->ports[i].stem);

        done = cody_npy_write(path, &tensor, error);
        free(path);
    }
    free(folder);
    return done;
}

static void print_outputs(const struct batch *batch, const char *run_name)
{
    unsigned top = batch->options->top ? batch->options->top : 1;
    bool several = batch->output_count > 1;

    for (size_t i = 0; i < batch->count; i++) {
        struct cody_error prefix; /* which keeps control characters off the terminal */

        if (!batch->ports[i].stem)
            continue;
        cody_error_set(&prefix, "%s%s%s%s", run_name, *run_name ? ": " : "",
                       several ? batch->bindings[i].name : "", several ? ": " : "");
        cli_classes_print(prefix.text, &batch->bindings[i], batch->data[i], top, &batch->labels);
    }
}

static void release(struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        for (size_t file = 0; file < batch->ports[i].file_count; file++)
            free(batch->ports[i].files[file]);
        free(batch->ports[i].files);
        free(batch->ports[i].stem);
        free(batch->data[i]);
    }
    free(batch->ports);
    free(batch->data);
    cli_labels_free(&batch->labels);
}

bool cli_tensors_run(const struct cli_tensors *tensors, const struct cody_binding *bindings,
                     size_t count, cli_run_once *run, void *context, struct cody_error *error)
{
    struct batch batch = {
        .options = tensors,
        .bindings = bindings,
        .count = count,
        .ports = cody_alloc(count, sizeof(*batch.ports)),
        .data = cody_alloc(count, sizeof(*batch.data)),
    };
    bool done = prepare(&batch, error);

    for (size_t i = 0; done && i < (batch.folder ? batch.folder->file_count : 1); i++) {
        const char *name = batch.folder ? batch.folder->files[i] : "";

        done = read_inputs(&batch, i, error) && run(context, batch.data, error) &&
               (!tensors->output_dir || write_outputs(&batch, name, error));
        if (done && (tensors->top || tensors->labels))
            print_outputs(&batch, name);
    }
    release(&batch);
    return done;
}
