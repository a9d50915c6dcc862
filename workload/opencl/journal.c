/* A journal outlives a call that runs out of memory, so all here is from malloc (base/unwind.h). */
#include "workload/opencl/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct cody_cl_journal {
    int fd;
    bool broken; /* a command is missing, so nothing may follow */
    size_t program_count;
    uint8_t (*digests)[CODY_DIGEST_SIZE];
};

static void write_sized(struct cody_writer *writer, const void *data, size_t size)
{
    cody_write_varint(writer, size);
    cody_write_bytes(writer, data, size);
}

static void write_three(struct cody_writer *writer, const uint32_t numbers[3])
{
    for (unsigned i = 0; i < 3; i++)
        cody_write_varint(writer, numbers[i]);
}

static void write_place(struct cody_writer *writer, uint32_t mem, uint32_t offset)
{
    cody_write_varint(writer, mem);
    cody_write_varint(writer, offset);
}

static void write_rows(struct cody_writer *writer, const struct cody_cl_rows *rows)
{
    write_place(writer, rows->mem, rows->offset);
    cody_write_varint(writer, rows->row_pitch);
    cody_write_varint(writer, rows->slice_pitch);
}

static void write_program(struct cody_writer *writer, const struct cody_cl_program *program)
{
    cody_write_varint(writer, CODY_CL_JOURNAL_PROGRAM);
    cody_write_bytes(writer, program->digest, CODY_DIGEST_SIZE);
    cody_write_varint(writer, program->options);
    cody_write_text(writer, program->info.source);
    cody_write_text(writer, program->info.options ? program->info.options : "");
    write_sized(writer, program->answer.data, program->answer.size);
}

static void write_launch(struct cody_writer *writer, const struct cody_cl_launch *launch,
                         size_t program)
{
    const struct cody_kernel_info *kernel = launch->program->info.kernels[launch->kernel];

    write_three(writer, (uint32_t[]){(uint32_t)program, launch->kernel, launch->dimensions});
    write_three(writer, launch->offsets);
    write_three(writer, launch->groups);
    write_three(writer, launch->local);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct cody_cl_argument *argument = &launch->arguments[i];

        if (kernel->parameters[i]->kind == CODY_PARAMETER_VALUE)
            write_sized(writer, argument->value, argument->size);
        else if (kernel->parameters[i]->kind == CODY_PARAMETER_LOCAL)
            cody_write_varint(writer, argument->size);
        else
            write_place(writer, argument->mem, argument->offset);
    }
}

/* All but the bytes of a write or a read, which may be too many to copy. */
static void write_command(struct cody_writer *writer, const struct cody_cl_command *command,
                          size_t program)
{
    const struct cody_cl_rows *rows = command->op == CODY_CL_READ ? &command->from : &command->to;

    cody_write_varint(writer, command->op);
    cody_write_text(writer, command->label ? command->label : "");
    if (command->op == CODY_CL_LAUNCH) {
        write_launch(writer, &command->launch, program);
    } else if (command->op == CODY_CL_COPY) {
        write_rows(writer, &command->to);
        write_rows(writer, &command->from);
        write_three(writer, command->size);
    } else {
        cody_write_varint(writer, rows->mem);
        if (command->op != CODY_CL_NEW)
            cody_write_varint(writer, rows->offset);
        cody_write_varint(writer, command->size[0]);
        if (command->op == CODY_CL_FILL)
            write_sized(writer, command->data, command->size[1]);
    }
}

static bool append(struct cody_cl_journal *journal, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(journal->fd, (const uint8_t *)data + done, size - done);

        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

/* Appends the command, or if that is NULL the program. */
static bool append_record(struct cody_cl_journal *journal, const struct cody_cl_command *command,
                          const struct cody_cl_program *program, size_t index)
{
    struct cody_writer writer = {0};

    for (unsigned pass = 0; pass < 2; pass++) {
        if (pass && !(writer.data = malloc(writer.used)))
            return false;
        writer.capacity = writer.used;
        writer.used = 0;
        if (command)
            write_command(&writer, command, index);
        else
            write_program(&writer, program);
    }
    bool done = append(journal, writer.data, writer.used);

    cody_wipe(writer.data, writer.used);
    free(writer.data);
    return done;
}

static bool store_program(struct cody_cl_journal *journal, const struct cody_cl_program *program,
                          size_t *index)
{
    for (*index = 0; *index < journal->program_count; ++*index)
        if (!memcmp(journal->digests[*index], program->digest, CODY_DIGEST_SIZE))
            return true;
    void *digests = reallocarray(journal->digests, *index + 1, CODY_DIGEST_SIZE);

    if (!digests)
        return false;
    journal->digests = digests;
    memcpy(journal->digests[journal->program_count++], program->digest, CODY_DIGEST_SIZE);
    return append_record(journal, NULL, program, 0);
}

struct cody_cl_journal *cody_cl_journal_create(const char *path, struct cody_error *error)
{
    struct cody_cl_journal *journal = calloc(1, sizeof(*journal));
    uint8_t magic[CODY_CL_JOURNAL_MAGIC_SIZE];

    cody_write_fixed(&(struct cody_writer){magic, sizeof(magic), 0}, CODY_CL_JOURNAL_MAGIC,
                     sizeof(magic));
    if (journal) {
        journal->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (journal->fd >= 0 && append(journal, magic, sizeof(magic)))
            return journal;
    }
    cody_error_set(error, "cannot create %s: %s", path, strerror(errno));
    cody_error_blame(error, CODY_CAUSE_FILE);
    cody_cl_journal_close(journal);
    return NULL;
}

bool cody_cl_journal_add(struct cody_cl_journal *journal, const struct cody_cl_command *command,
                         struct cody_error *error)
{
    bool has_bytes = command->op == CODY_CL_WRITE || command->op == CODY_CL_READ;
    size_t program = 0;

    if (journal->broken)
        return cody_fail_as(error, CODY_CAUSE_FILE, "the journal has lost an earlier command");
    journal->broken = (command->op == CODY_CL_LAUNCH &&
                       !store_program(journal, command->launch.program, &program)) ||
                      !append_record(journal, command, NULL, program) ||
                      (has_bytes && !append(journal, command->data, command->size[0]));
    if (journal->broken)
        return cody_fail_as(error, CODY_CAUSE_FILE, "cannot write the journal: %s",
                            strerror(errno));
    return true;
}

void cody_cl_journal_close(struct cody_cl_journal *journal)
{
    if (!journal)
        return;
    if (journal->fd >= 0)
        close(journal->fd);
    free(journal->digests);
    free(journal);
}
