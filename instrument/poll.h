/*
 * Finds the loops that only wait for a register, by the four conditions of the paper's section 4.3.
 *
 * Such a loop keeps its code. Its first read sends the whole wait as one action, and every read
 * then yields a stand-in that passes or fails the loop's test as the device did (cody_reg_poll).
 * That is sound only if nothing depends on the value beyond that test, or on the count beyond its
 * limit.
 */
#ifndef CODY_INSTRUMENT_POLL_H
#define CODY_INSTRUMENT_POLL_H

#include "instrument/flow.h"

namespace cody
{

/* A loop, as the analyses see it. What leads out of it, to a `break` say, is not part of it. */
struct Loop {
    Loop(const Program &program, const Body &body, const Flow &flow, const Stmt *stmt);

    /* It has the same value in every turn, and computing it does nothing. */
    bool is_invariant(const Expr *expr) const;
    /* What the exit compares a count with: an expression, or null for zero. */
    const Expr *bound_of(const Stmt *count) const;

    const Program &program;
    const Body &body;
    const Flow &flow;
    const Stmt *const stmt;
    std::vector<const Stmt *> turn; /* everything that can run again */
    std::set<const Stmt *> in_turn;
    std::set<const VarDecl *> varying;
    std::vector<Flow::Exit> exits;
};

struct Poll {
    const Stmt *loop = nullptr;
    std::string obstacle; /* why the loop is left alone; if empty, the rest is set */

    std::set<const Stmt *> reads;
    const Stmt *priming_read = nullptr; /* one of them, before the loop */
    std::set<const Stmt *> delays;
    /* It waits until (register & masks[0] & ...) == value, or != value if `differs`. */
    std::vector<const Expr *> masks;
    const Expr *value = nullptr; /* null for 0 */
    bool differs = false;
    uint64_t limit_us = 0; /* 0 if unknown */
};

/* Every loop of the function that reads a register to decide whether to go on. */
std::vector<Poll> find_polls(const Program &program, const Function &function, const Flow &flow);

/* How long the loop waits before it takes the exit, in microseconds, or 0 if that is not known. */
uint64_t find_limit(const Loop &loop, const Expr *exit_condition);

} // namespace cody

#endif
