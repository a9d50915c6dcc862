#include "instrument/flow.h"

#include <clang/Analysis/CFG.h>
#include <llvm/ADT/BitVector.h>
#include <stdexcept>

namespace cody
{

static std::vector<const Stmt *> statements(const CFGBlock *block)
{
    std::vector<const Stmt *> found;

    for (const CFGElement &element : *block)
        if (auto stmt = element.getAs<CFGStmt>())
            found.push_back(stmt->getStmt());
    return found;
}

/* Without the edges that constant conditions rule out. */
static std::vector<const CFGBlock *> successors(const CFGBlock *block)
{
    std::vector<const CFGBlock *> found;

    for (const CFGBlock *next : block->succs())
        if (next)
            found.push_back(next);
    return found;
}

Flow::Flow(const Program &program, const Function &function) : program(program), body(function.body)
{
    graph = CFG::buildCFG(body.decl, body.decl->getBody(), &body.context,
                          CFG::BuildOptions().setAllAlwaysAdd());
    if (!graph)
        throw std::runtime_error(function.unit.place(body.decl->getLocation()).text() +
                                 ": cannot follow the control flow of " + function.name);
    for (const CFGBlock *block : *graph)
        for (const Stmt *stmt : statements(block))
            blocks[stmt] = block;
    find_control_dependences();
    for (bool changed = true; changed;) {
        changed = false;
        for (const CFGBlock *block : llvm::reverse(*graph))
            changed |= propagate(block);
    }
}

Flow::~Flow() = default;

/* For each block, the blocks on every path from it to the exit. */
static std::vector<llvm::BitVector> postdominators(const CFG &graph)
{
    unsigned count = graph.getNumBlockIDs();
    std::vector<llvm::BitVector> sets(count, llvm::BitVector(count, true));

    for (bool changed = true; changed;) {
        changed = false;
        for (const CFGBlock *block : graph) {
            llvm::BitVector set(count, !successors(block).empty());

            for (const CFGBlock *next : successors(block))
                set &= sets[next->getBlockID()];
            set.set(block->getBlockID());
            changed |= set != sets[block->getBlockID()];
            sets[block->getBlockID()] = set;
        }
    }
    /* A block in an endless loop has no such path, and nothing is sure to follow it. */
    for (unsigned id = 0; id < count; id++)
        if (sets[id].all() && id != graph.getEntry().getBlockID())
            sets[id].reset().set(id);
    return sets;
}

void Flow::find_control_dependences()
{
    std::vector<llvm::BitVector> follows = postdominators(*graph);
    std::map<const CFGBlock *, Blocks> direct;

    for (const CFGBlock *branch : *graph)
        for (const CFGBlock *next : successors(branch))
            for (const CFGBlock *block : *graph)
                if (follows[next->getBlockID()][block->getBlockID()] &&
                    (block == branch || !follows[branch->getBlockID()][block->getBlockID()]))
                    direct[block].insert(branch);
    for (const CFGBlock *block : *graph) {
        Blocks &all = deciders[block];

        for (std::vector<const CFGBlock *> open = {block}; !open.empty();) {
            const CFGBlock *decided = open.back();

            open.pop_back();
            for (const CFGBlock *branch : direct[decided])
                if (all.insert(branch).second)
                    open.push_back(branch);
        }
    }
}

/* Returns whether it learnt anything. */
bool Flow::propagate(const CFGBlock *block)
{
    std::vector<const Stmt *> all = statements(block);
    Variables variables = on_entry[block];
    size_t known = places.size() + sources.size();
    bool steered = !all.empty() && is_steered(all[0]);
    bool changed = false;

    for (const Stmt *stmt : all)
        step(stmt, steered, variables);
    for (const CFGBlock *next : successors(block))
        for (const VarDecl *variable : variables)
            changed |= on_entry[next].insert(variable).second;
    return changed || known != places.size() + sources.size();
}

bool can_return_result(QualType parameter)
{
    QualType target = parameter->getPointeeType();

    return !target.isNull() && target->isIntegerType() && !target.isConstQualified();
}

void Flow::step(const Stmt *stmt, bool steered, Variables &variables)
{
    const Function *callee = program.callee(stmt);
    const auto *member = dyn_cast<MemberExpr>(stmt);
    const ValueDecl *place = member ? member->getMemberDecl() : variable_of(stmt);

    if (program.rule(stmt, Role::read) || (callee && callee->returns_result) ||
        variables.count(variable_of(stmt)) || (place && places.count(place)))
        sources.insert(stmt);
    if (const VarDecl *variable = body.defined_by(stmt)) {
        const Stmt *value = isa<DeclStmt>(stmt) ? variable->getInit() : stmt;

        if (value && (steered || is_result(value)))
            variables.insert(variable);
        else
            variables.erase(variable);
    } else if (stored_by(stmt) && (steered || is_result(stmt))) {
        places.insert(place_of(stored_by(stmt)));
    } else if (const auto *declaration = dyn_cast<DeclStmt>(stmt)) {
        const auto *addressed = dyn_cast<VarDecl>(*declaration->decl_begin());

        if (addressed && addressed->getInit() && is_result(addressed->getInit()))
            places.insert(addressed);
    } else if (callee && callee->reaches_device) {
        for (const Expr *argument : cast<CallExpr>(stmt)->arguments())
            if (can_return_result(argument->getType()))
                places.insert(place_of(argument));
    }
}

bool Flow::is_result(const Stmt *stmt) const
{
    if (const auto *block = dyn_cast<StmtExpr>(stmt))
        return !block->getSubStmt()->body_empty() &&
               is_result(block->getSubStmt()->getStmtExprResult());
    if (const auto *binary = dyn_cast<BinaryOperator>(stmt);
        binary && (binary->getOpcode() == BO_Assign || binary->isCommaOp()))
        return is_result(binary->getRHS());
    return sources.count(stmt) ||
           llvm::any_of(parts(stmt), [&](const Stmt *part) { return is_result(part); });
}

const CFGBlock *Flow::block_of(const Stmt *stmt) const
{
    auto found = blocks.find(isa<Expr>(stmt) ? cast<Expr>(stmt)->IgnoreParens() : stmt);

    return found == blocks.end() ? nullptr : found->second;
}

bool Flow::is_steered(const Stmt *stmt, const Stmt *ignored) const
{
    const CFGBlock *block = block_of(stmt);

    return block && llvm::any_of(deciders.at(block), [&](const CFGBlock *branch) {
               const Stmt *condition = branch->getTerminatorCondition();

               return condition && !encloses(ignored, condition) && is_result(condition);
           });
}

bool Flow::is_dependent(const CallExpr *call) const
{
    return is_steered(call) ||
           llvm::any_of(call->arguments(), [&](const Expr *one) { return is_result(one); });
}

bool Flow::returns_result() const
{
    return any_within(body.root, [&](const Stmt *stmt) {
        const auto *exit = dyn_cast<ReturnStmt>(stmt);

        return exit && exit->getRetValue() && (is_steered(exit) || is_result(exit));
    });
}

std::vector<const Stmt *> Flow::after(const Stmt *from, const Predicate &stops) const
{
    std::vector<const Stmt *> found;
    Blocks seen;
    std::function<void(const CFGBlock *, bool)> visit = [&](const CFGBlock *block, bool started) {
        for (const Stmt *stmt : statements(block)) {
            if (started)
                found.push_back(stmt);
            if (started && stops(stmt))
                return;
            started |= stmt == from;
        }
        for (const CFGBlock *next : successors(block))
            if (seen.insert(next).second)
                visit(next, true);
    };

    if (isa<Expr>(from))
        from = cast<Expr>(from)->IgnoreParens();
    if (block_of(from))
        visit(block_of(from), false);
    return found;
}

static bool is_in_loop(const CFGBlock *block, const Stmt *loop)
{
    const Stmt *start = isa<ForStmt>(loop) ? cast<ForStmt>(loop)->getInit() : nullptr;

    return llvm::all_of(statements(block), [&](const Stmt *stmt) {
        return encloses(loop, stmt) && !encloses(start, stmt);
    });
}

/* There is a path that stays in the loop. */
bool Flow::leads_to(const CFGBlock *from, const CFGBlock *to, const Stmt *loop) const
{
    Blocks seen;

    for (std::vector<const CFGBlock *> open = {from}; !open.empty();) {
        const CFGBlock *block = open.back();

        open.pop_back();
        if (!block || !seen.insert(block).second || !is_in_loop(block, loop))
            continue;
        if (block == to)
            return true;
        llvm::append_range(open, successors(block));
    }
    return false;
}

bool Flow::repeats(const Stmt *stmt, const Stmt *loop) const
{
    const CFGBlock *block = encloses(loop, stmt) ? block_of(stmt) : nullptr;

    return block && llvm::any_of(successors(block),
                                 [&](const CFGBlock *next) { return leads_to(next, block, loop); });
}

/* Adds the operands of && or || if each ends the loop by itself, and otherwise the whole. */
static void add_exit(std::vector<Flow::Exit> &exits, const Expr *condition, bool when)
{
    const Expr *inner = condition->IgnoreParenImpCasts();
    bool inner_when = when;

    for (;; inner = inner->IgnoreParenImpCasts()) {
        const auto *unary = dyn_cast<UnaryOperator>(inner);

        if (unary && unary->getOpcode() == UO_LNot) {
            inner = unary->getSubExpr();
            inner_when = !inner_when;
        } else if (hinted_by(inner)) {
            inner = hinted_by(inner);
        } else {
            break;
        }
    }
    const auto *logic = dyn_cast<BinaryOperator>(inner);
    if (logic && logic->getOpcode() == (inner_when ? BO_LOr : BO_LAnd)) {
        add_exit(exits, logic->getLHS(), inner_when);
        add_exit(exits, logic->getRHS(), inner_when);
    } else {
        exits.push_back({condition->IgnoreParens(), when});
    }
}

std::vector<Flow::Exit> Flow::exits(const Stmt *loop) const
{
    std::vector<Exit> found;

    for (const CFGBlock *block : *graph) {
        std::vector<const CFGBlock *> next = successors(block);
        const Expr *condition = block->getLastCondition();
        auto stays = [&](const CFGBlock *one) { return leads_to(one, block, loop); };

        if (condition && encloses(loop, condition) && llvm::any_of(next, stays) &&
            !llvm::all_of(next, stays))
            add_exit(found, condition, !stays(next[0]));
    }
    return found;
}

void mark_results(Program &program)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (Function &function : program.functions)
            if (function.reaches_device && !function.returns_result &&
                !function.body.decl->getReturnType()->isVoidType() &&
                Flow(program, function).returns_result())
                changed = function.returns_result = true;
    }
}

} // namespace cody
