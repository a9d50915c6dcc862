/*
 * A cloud's answer to a plan that is only to be compiled. The guest writes it, and the client
 * checks it. It is these varints and texts (cursor.h):
 *
 *   whether the source was built, 0 or 1; the compiler's log; the count of kernels; and for each:
 *     its name; its attributes; the three sizes of reqd_work_group_size, or zeros; the largest
 *     group; the preferred multiple of a group's size; its own bytes of local memory,
 *     and of private memory; the count of parameters; and for each:
 *       its cody_compiled_kind; its CL_KERNEL_ARG_TYPE_ bits; a value's size, or else 0; its name;
 *       its type's name
 */
#ifndef CODY_PROTO_CORE_COMPILED_H
#define CODY_PROTO_CORE_COMPILED_H

#define CODY_COMPILED_MAX_SIZE (768u << 10)
#define CODY_COMPILED_MAX_LOG (64u << 10) /* a longer one is cut */
#define CODY_COMPILED_MAX_VALUE 4096u     /* a larger value is given as opaque */

enum cody_compiled_kind {
    CODY_COMPILED_GLOBAL = 1,
    CODY_COMPILED_CONSTANT,
    CODY_COMPILED_LOCAL,
    CODY_COMPILED_VALUE,
    CODY_COMPILED_OPAQUE,
};

#endif
