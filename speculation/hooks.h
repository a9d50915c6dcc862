/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The calls that cody-instrument writes into a driver. Nothing else calls them.
 *
 * A rewritten function has a frame, and in it a cell for each local variable and each intermediate
 * value that may stem from a read that is still queued.
 */
#ifndef CODY_SPECULATION_HOOKS_H
#define CODY_SPECULATION_HOOKS_H

#include "proto/core/expr.h"

enum cody_hook_flag {
    CODY_HOOK_HOT = 1 << 0,          /* the function defers */
    CODY_HOOK_DEPENDENT = 1 << 1,    /* an earlier result leads here, or gives an operand */
    CODY_HOOK_DIFFERS = 1 << 2,      /* the loop waits for any value but the given one */
    CODY_HOOK_REPEATS = 1 << 3,      /* the loop's own limit is unknown: each turn polls anew */
    CODY_HOOK_GIVES_RESULT = 1 << 4, /* the function may hand a result to its caller */
};

/* An integer, extended to 64 bits as its type demands; or, if `length` is not 0, an expression. */
struct cody_cell {
    uint64_t value;
    uint8_t length;
    uint8_t code[CODY_EXPR_MAX_LENGTH];
};

/* What a function tells the one that it calls. Results go by their commit's number; 0 is none. */
struct cody_call {
    bool is_hot;
    uint64_t result; /* the latest on which the call depends */
};

struct cody_frame {
    struct cody_queue *queue;
    struct cody_frame *outer;
    struct cody_cell *cells;
    unsigned cell_count;
    unsigned flags;
    struct cody_call call;
    uint64_t result;         /* the latest that the function has got, or has queued a read for */
    uint64_t earlier_result; /* the latest before that commit */
};

/* How far one run of an offloaded loop has come. */
enum cody_poll_state {
    CODY_POLL_UNSENT,
    CODY_POLL_HELD,
    CODY_POLL_FAILED
};

/* Entering and leaving. The queue is committed on the way out, unless the caller is hot too. */
void cody_enter(struct cody_frame *frame, struct cody_cell *cells, unsigned count, unsigned flags);
void cody_leave(struct cody_frame *frame);

/* Before a call: to a hot function; to any other that needs a commit; to one that shows state. */
void cody_call_hot(struct cody_frame *frame, unsigned flags);
void cody_call_out(struct cody_frame *frame, unsigned flags);
void cody_externalise(void);

/* Accesses. `cell` is an index into the frame's cells, here and below. */
void cody_reg_read(struct cody_frame *frame, unsigned cell, const volatile void *address,
                   uint32_t site, unsigned flags);
void cody_reg_write(struct cody_frame *frame, unsigned cell, const volatile void *address,
                    uint32_t site, unsigned flags);
void cody_delay(struct cody_frame *frame, uint64_t time_us, uint32_t site, unsigned flags);

/*
 * Stands for every read of a polling loop. The first sends the whole loop as one action. Each gives
 * a value that passes the loop's test if the poll held and fails it if not, so that the loop's own
 * code leaves by the right exit.
 */
uint32_t cody_reg_poll(struct cody_frame *frame, enum cody_poll_state *state,
                       const volatile void *address, uint32_t mask, uint64_t value,
                       uint32_t time_us, uint32_t site, unsigned flags);

/* Cells. Only cody_cell_need() waits for a read. */
void cody_cell_set(struct cody_frame *frame, unsigned cell, uint64_t value);
void cody_cell_copy(struct cody_frame *frame, unsigned cell, unsigned from);
/* cell = cell OP (cell + 1) */
void cody_cell_apply(struct cody_frame *frame, unsigned cell, enum cody_expr_op op);
void cody_cell_convert(struct cody_frame *frame, unsigned cell, unsigned bits, bool is_signed);
uint64_t cody_cell_need(struct cody_frame *frame, unsigned cell);

/* Integers in memory. A load leaves the bits above `size` bytes to cody_cell_convert(). */
void cody_cell_load(struct cody_frame *frame, unsigned cell, const void *address, size_t size);
void cody_cell_store(struct cody_frame *frame, unsigned cell, void *address, size_t size);
/* Commit if some of this memory, or any memory, waits for a read. The first returns `address`. */
void *cody_settle(struct cody_frame *frame, const void *address, size_t size);
void cody_settle_all(struct cody_frame *frame);
/* Commits before an access to volatile memory, which other threads watch. Returns `address`. */
void *cody_share(struct cody_frame *frame, const volatile void *address, unsigned flags);

/*
 * Cleanups of a variable that points to the frame. They run before a variable goes that has a
 * cleanup of its own, such as a lock's guard, or that a store may be waiting for.
 */
void cody_scope_commit(const void *variable);
void cody_scope_settle(const void *variable);

#endif
