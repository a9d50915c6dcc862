/*
 * A context's commands and all their data, in a file, from which `cody capture` makes a plan. It is
 * temporary, so only one release reads it. After the magic come records of varints and texts
 * (cursor.h), each of which starts with its cody_cl_op. All but a program go on with their label.
 *
 *   program  its digest; its options as bits; source; options; the answer's size and bytes
 *   new      memory, size
 *   write    memory, offset, size, bytes; a read likewise
 *   copy     memory, offset and two pitches of `to`, and of `from`; three sizes
 *   fill     memory, offset, size; the pattern's size and bytes
 *   launch   the program's place among those before; kernel; dimensions; three offsets, three
 * counts of groups and three local sizes; and for each parameter: a pointer's memory and offset,
 *            local memory's size, or a value's size and bytes
 */
#ifndef CODY_WORKLOAD_OPENCL_JOURNAL_H
#define CODY_WORKLOAD_OPENCL_JOURNAL_H

#include "workload/opencl/command.h"

#define CODY_CL_JOURNAL_MAGIC 0x4c4e524a59444f43ull /* "CODYJRNL" */
#define CODY_CL_JOURNAL_MAGIC_SIZE 8u
#define CODY_CL_JOURNAL_PROGRAM 0u /* in place of an op */

struct cody_cl_journal;

/* Makes the file, which only its owner can read, and fails if there is one. */
struct cody_cl_journal *cody_cl_journal_create(const char *path, struct cody_error *error);
/* A command is in the file when this returns. */
bool cody_cl_journal_add(struct cody_cl_journal *journal, const struct cody_cl_command *command,
                         struct cody_error *error);
/* Takes NULL too. */
void cody_cl_journal_close(struct cody_cl_journal *journal);

#endif
