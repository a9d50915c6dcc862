/* Questions about the shape of C code, which need no knowledge of the driver. */
#ifndef CODY_INSTRUMENT_SYNTAX_H
#define CODY_INSTRUMENT_SYNTAX_H

#include <clang/AST/Expr.h>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace cody
{

using namespace clang;
using Predicate = std::function<bool(const Stmt *)>;

/* The parts of a statement that can run, in the order of the text: not sizeof's operand, say. */
std::vector<const Stmt *> parts(const Stmt *stmt);
/* These visit `root` and, recursively, its parts. */
void walk(const Stmt *root, const std::function<void(const Stmt *)> &visit);
bool any_within(const Stmt *root, const Predicate &matches);
bool encloses(const Stmt *outer, const Stmt *inner);

bool is_constant_query(const Stmt *stmt); /* __builtin_constant_p() */
/* The value that a __builtin_expect() passes on, or null. */
const Expr *hinted_by(const Stmt *stmt);
const VarDecl *variable_of(const Stmt *stmt);
/* The lvalue that the statement assigns or steps, or that it loads. */
const Expr *stored_by(const Stmt *stmt);
const Expr *accessed_by(const Stmt *stmt);
/* The field or variable by which an lvalue is known: `f` for p->f[i], and `p` for *(p + 1). */
const ValueDecl *place_of(const Expr *lvalue);

/* A function's body, with what has to be looked up in it. */
class Body
{
public:
    explicit Body(const FunctionDecl *decl);

    const Stmt *parent(const Stmt *stmt) const;
    /* The nearest ancestor that is not a pair of parentheses. */
    const Stmt *user(const Stmt *stmt) const;
    bool is_discarded(const Expr *expr) const;
    /* Only whether it is zero matters. */
    bool is_condition(const Expr *expr) const;
    bool is_loop(const Stmt *stmt) const; /* `do ... while (0)` is none */

    /* A scalar local whose address is never taken, so that every use of it is in sight. */
    bool is_private(const VarDecl *variable) const;
    const VarDecl *private_variable(const Stmt *stmt) const;
    /* The private variable that the statement declares, assigns or steps. */
    const VarDecl *defined_by(const Stmt *stmt) const;
    bool stores_to_memory(const Stmt *stmt) const;
    /* The variable of which this is the initial value. */
    const VarDecl *initialised_by(const Expr *expr) const;
    /* What assigns or steps it, apart from its declaration. */
    std::vector<const Stmt *> assignments(const VarDecl *variable) const;

    /* The value, if constants and locals that are never assigned to determine it. */
    std::optional<int64_t> fold(const Expr *expr) const;
    /* The same constant, or the same text with the same meaning. */
    bool same(const Expr *one, const Expr *other) const;

    const FunctionDecl *const decl;
    const Stmt *const root;
    ASTContext &context;

private:
    std::map<const Stmt *, const Stmt *> parents;
    std::set<const VarDecl *> addressed;
    std::multimap<const VarDecl *, const Stmt *> assigned;
};

/* A function runs when the variable goes out of scope. */
bool has_cleanup(const VarDecl *variable);
unsigned width_of(QualType type, const Body &body);

} // namespace cody

#endif
