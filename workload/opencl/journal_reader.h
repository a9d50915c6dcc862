/* Reads a journal (journal.h) whole. Another program wrote it, so every command is checked. */
#ifndef CODY_WORKLOAD_OPENCL_JOURNAL_READER_H
#define CODY_WORKLOAD_OPENCL_JOURNAL_READER_H

#include "workload/opencl/command.h"

/* Empty when zeroed. Labels and data lead into the journal's bytes. */
struct cody_cl_trace {
    struct cody_cl_command *commands; /* all but CODY_CL_NEW */
    uint32_t *sizes;                  /* of the memory, which is numbered from 0 as it was made */
    struct cody_cl_program **programs;
    uint32_t count, mem_count, program_count;
};

/* Fills an empty trace, which has to be freed after a failure too. */
bool cody_cl_journal_read(struct cody_cl_trace *trace, const void *data, size_t size,
                          struct cody_error *error);
void cody_cl_trace_free(struct cody_cl_trace *trace);

static inline const struct cody_kernel_info *cody_cl_kernel_of(const struct cody_cl_launch *launch)
{
    return launch->program->info.kernels[launch->kernel];
}

/* The bytes from the first of a copy's rows to the end of the last. */
static inline uint64_t cody_cl_rows_extent(const struct cody_cl_rows *rows, const uint32_t size[3])
{
    return size[0] + (uint64_t)(size[1] - 1) * rows->row_pitch +
           (uint64_t)(size[2] - 1) * rows->slice_pitch;
}

#endif
