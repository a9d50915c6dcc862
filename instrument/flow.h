/*
 * A function's control flow, and what in it depends on the results of reads and polls.
 *
 * The analysis follows results through private variables path by path, through fields and other
 * memory by name within the function, and through return values. It takes the function's parameters
 * to be independent: a call that is itself dependent, or has a dependent argument, tells the callee
 * so at run time. One dependent caller therefore does not mark a helper's accesses for all.
 */
#ifndef CODY_INSTRUMENT_FLOW_H
#define CODY_INSTRUMENT_FLOW_H

#include "instrument/program.h"

namespace clang
{
class CFG;
class CFGBlock;
} // namespace clang

namespace cody
{

class Flow
{
public:
    Flow(const Program &program, const Function &function);
    ~Flow();

    /* Its value stems from a result. */
    bool is_result(const Stmt *stmt) const;
    /* A result decides whether it runs. Branches within `ignored` do not count. */
    bool is_steered(const Stmt *stmt, const Stmt *ignored = nullptr) const;
    /* It is steered, or an argument stems from a result. */
    bool is_dependent(const CallExpr *call) const;
    bool returns_result() const;

    /* What can run after `from`, up to and including the statements at which `stops`. */
    std::vector<const Stmt *> after(const Stmt *from, const Predicate &stops) const;
    /* It can run again before the loop ends, unlike what leads to a `break`. */
    bool repeats(const Stmt *stmt, const Stmt *loop) const;

    struct Exit {
        const Expr *condition; /* one operand, if it is part of && or || */
        bool when;             /* the value that ends the loop */
    };
    std::vector<Exit> exits(const Stmt *loop) const;

private:
    using Variables = std::set<const VarDecl *>;
    using Blocks = std::set<const CFGBlock *>;

    void find_control_dependences();
    bool propagate(const CFGBlock *block);
    void step(const Stmt *stmt, bool steered, Variables &variables);
    const CFGBlock *block_of(const Stmt *stmt) const;
    bool leads_to(const CFGBlock *from, const CFGBlock *to, const Stmt *loop) const;

    const Program &program;
    const Body &body;
    std::unique_ptr<CFG> graph;
    std::map<const Stmt *, const CFGBlock *> blocks;
    std::map<const CFGBlock *, Blocks> deciders; /* the branches that decide whether a block runs */
    std::map<const CFGBlock *, Variables> on_entry; /* the variables that hold results */
    std::set<const ValueDecl *> places;             /* the memory that does */
    std::set<const Stmt *> sources;                 /* reads, and loads of either */
};

/* A function may hand a result back through a parameter of this type. */
bool can_return_result(QualType parameter);

/* Sets `returns_result` of every function. */
void mark_results(Program &program);

} // namespace cody

#endif
