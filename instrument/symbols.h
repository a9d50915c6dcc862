/*
 * Decides where a function may hold a symbol, the value of a read that is still queued: in which
 * expressions, in which local variables and in which memory. Anywhere else, a value is needed, and
 * the queue is committed if that value is still a symbol.
 */
#ifndef CODY_INSTRUMENT_SYMBOLS_H
#define CODY_INSTRUMENT_SYMBOLS_H

#include "instrument/poll.h"

namespace cody
{

/* The name in enum cody_expr_op for an operator or its assigning form, or null if it has none. */
const char *expression_op(BinaryOperatorKind op, QualType left);

class Symbols
{
public:
    Symbols(const Program &program, const Function &function, const std::vector<Poll> &polls);

    bool may_be_symbol(const Expr *expr) const;
    /* The variable lives in the frame's cell of this index. */
    std::optional<unsigned> cell(const VarDecl *variable) const;
    /* It is a cell's variable, or memory of a name that is given a symbol somewhere. */
    bool may_hold_symbol(const Expr *lvalue) const;
    /* An = or op= to one of those. */
    bool is_symbolic_assignment(const Stmt *stmt) const;
    /* Then any pointer may lead to such memory, and every access must check first. */
    bool defers_stores() const
    {
        return !places.empty();
    }

    std::vector<const VarDecl *> variables;

private:
    bool fits_in_cell(QualType type) const;
    bool is_supported_assignment(const Stmt *stmt) const;
    bool can_live_in_cell(const VarDecl *variable) const;
    bool can_defer_store(const Expr *lvalue) const;
    bool can_guard_scopes() const;
    void note(const Stmt *stmt, bool in_memory_too);

    const Program &program;
    const Body &body;
    std::set<const Stmt *> polled;
    std::set<const ValueDecl *> places;
};

bool has_address(const Expr *lvalue);
/* It declares memory that a deferred store could outlive. */
bool declares_memory(const Body &body, const Stmt *stmt);

} // namespace cody

#endif
