/*
 * Works out how long a polling loop waits before it gives up, from a deadline on a clock or from a
 * count of turns. Where the code leaves doubt the answer is too long or unknown, and never too
 * short.
 */
#include "instrument/poll.h"

namespace cody
{

/* What a read is taken to cost in a loop that has no delay. */
constexpr uint64_t read_time_us = 1;
constexpr uint64_t max_limit_us = UINT32_MAX;

enum class Runs {
    never,
    sometimes,
    always
};

/* The condition on which `above` runs its part `stmt`, and the value that it must have. */
static std::pair<const Expr *, bool> guard_of(const Stmt *above, const Stmt *stmt)
{
    if (const auto *branch = dyn_cast<IfStmt>(above); branch && stmt != branch->getCond())
        return {branch->getCond(), stmt == branch->getThen()};
    if (const auto *choice = dyn_cast<ConditionalOperator>(above);
        choice && stmt != choice->getCond())
        return {choice->getCond(), stmt == choice->getTrueExpr()};
    if (const auto *logic = dyn_cast<BinaryOperator>(above);
        logic && logic->isLogicalOp() && stmt == logic->getRHS())
        return {logic->getLHS(), logic->getOpcode() == BO_LAnd};
    return {nullptr, false};
}

/* Whether it runs in a turn that does not leave the loop. */
static Runs runs(const Loop &loop, const Stmt *stmt)
{
    Runs answer = Runs::always;

    for (; stmt != loop.stmt && stmt != loop.body.root; stmt = loop.body.parent(stmt)) {
        std::pair<const Expr *, bool> guard = guard_of(loop.body.parent(stmt), stmt);
        auto is_guard = [&](const Flow::Exit &exit) {
            return encloses(guard.first, exit.condition);
        };

        if (!guard.first || llvm::any_of(loop.exits, is_guard))
            continue;
        std::optional<int64_t> value = loop.body.fold(guard.first);
        if (value && (*value != 0) != guard.second)
            return Runs::never;
        if (!value)
            answer = Runs::sometimes;
    }
    return answer;
}

/* What the variable holds when the loop begins. */
static const Expr *initial_value(const Loop &loop, const VarDecl *variable)
{
    const Stmt *start = isa<ForStmt>(loop.stmt) ? cast<ForStmt>(loop.stmt)->getInit() : nullptr;
    std::vector<const Expr *> values;

    if (variable->getInit() || isa<ParmVarDecl>(variable))
        values.push_back(variable->getInit());
    for (const Stmt *stmt : loop.body.assignments(variable)) {
        const auto *assignment = dyn_cast<BinaryOperator>(stmt);
        bool is_plain = assignment && assignment->getOpcode() == BO_Assign;

        if (is_plain && stmt == start)
            return assignment->getRHS();
        if (!loop.in_turn.count(stmt) && runs(loop, stmt) != Runs::never)
            values.push_back(is_plain ? assignment->getRHS() : nullptr);
    }
    return values.size() == 1 ? values[0] : nullptr;
}

static uint64_t microseconds(const Loop &loop, const Rule &rule, const Expr *time)
{
    std::optional<int64_t> amount = loop.body.fold(time);

    return amount && *amount > 0 && uint64_t(*amount) < (UINT64_MAX >> 1) / rule.multiplier
               ? rule.microseconds(*amount)
               : 0;
}

/* clock() + time, or deadline(clock(), time) */
static uint64_t time_to_deadline(const Loop &loop, const Expr *deadline)
{
    const Expr *expr = deadline->IgnoreParenImpCasts();
    auto clock = [&](const Expr *operand) {
        return loop.program.rule(operand->IgnoreParenImpCasts(), Role::clock);
    };

    if (const Rule *rule = loop.program.rule(expr, Role::deadline))
        return llvm::any_of(cast<CallExpr>(expr)->arguments(), clock)
                   ? microseconds(loop, *rule, cast<CallExpr>(expr)->getArg(rule->time))
                   : 0;
    if (const auto *sum = dyn_cast<BinaryOperator>(expr); sum && sum->getOpcode() == BO_Add)
        if (const Rule *rule = clock(sum->getLHS()))
            return microseconds(loop, *rule, sum->getRHS());
    return 0;
}

/* Looks into the condition, and into what the turn has just stored in a variable of it. */
static uint64_t limit_by_clock(const Loop &loop, const Expr *condition)
{
    std::set<const VarDecl *> variables;
    uint64_t limit = 0;

    if (const VarDecl *expired = loop.body.private_variable(condition->IgnoreImpCasts());
        expired && expired->getInit() && loop.in_turn.count(expired->getInit()) &&
        loop.body.assignments(expired).empty())
        condition = expired->getInit();
    walk(condition, [&](const Stmt *stmt) { variables.insert(loop.body.private_variable(stmt)); });
    variables.erase(nullptr);
    if (variables.size() == 1 && !loop.varying.count(*variables.begin()))
        if (const Expr *deadline = initial_value(loop, *variables.begin()))
            limit = time_to_deadline(loop, deadline);
    return limit;
}

static uint64_t time_of_turn(const Loop &loop)
{
    uint64_t total = 0;

    for (const Stmt *stmt : loop.turn) {
        const Rule *rule = loop.program.rule(stmt, Role::delay);

        if (!rule || runs(loop, stmt) == Runs::never)
            continue;
        for (const Stmt *above = stmt; above != loop.stmt; above = loop.body.parent(above))
            if (loop.body.is_loop(above))
                return 0;
        uint64_t time = microseconds(loop, *rule, cast<CallExpr>(stmt)->getArg(rule->time));
        if (!time)
            return 0;
        total += std::min(time, max_limit_us);
    }
    return std::max(total, read_time_us);
}

/* What every turn adds to the count, or 0 if that is not known. */
static int64_t step_of(const Loop &loop, const VarDecl *count)
{
    int64_t total = 0;

    for (const Stmt *stmt : loop.body.assignments(count)) {
        std::optional<int64_t> step;

        if (!loop.in_turn.count(stmt) || runs(loop, stmt) == Runs::never)
            continue;
        if (const auto *unary = dyn_cast<UnaryOperator>(stmt))
            step = unary->isIncrementOp() ? 1 : -1;
        if (const auto *binary = dyn_cast<BinaryOperator>(stmt)) {
            std::optional<int64_t> amount = loop.body.fold(binary->getRHS());

            if (amount && llvm::isInt<32>(*amount) && binary->getOpcode() == BO_AddAssign)
                step = amount;
            if (amount && llvm::isInt<32>(*amount) && binary->getOpcode() == BO_SubAssign)
                step = -*amount;
        }
        if (!step || runs(loop, stmt) != Runs::always)
            return 0;
        total += *step;
    }
    return total;
}

static uint64_t limit_by_count(const Loop &loop, const Stmt *use)
{
    const VarDecl *count = variable_of(use);
    const Expr *initial = initial_value(loop, count), *bound = loop.bound_of(use);
    std::optional<int64_t> from = initial ? loop.body.fold(initial) : std::nullopt;
    std::optional<int64_t> to = bound ? loop.body.fold(bound) : 0;
    int64_t step = step_of(loop, count);

    if (!from || !to || !step || !llvm::isInt<62>(*from) || !llvm::isInt<62>(*to))
        return 0;
    int64_t turns = (*to - *from) / step;
    return turns > 0 ? llvm::SaturatingMultiply<uint64_t>(turns + 1, time_of_turn(loop)) : 0;
}

uint64_t find_limit(const Loop &loop, const Expr *exit_condition)
{
    uint64_t limit;

    if (runs(loop, exit_condition) != Runs::always ||
        any_within(loop.stmt, [](const Stmt *stmt) { return isa<ContinueStmt>(stmt); }))
        return 0;
    limit = limit_by_clock(loop, exit_condition);
    walk(exit_condition, [&](const Stmt *stmt) {
        if (isa<DeclRefExpr>(stmt) && loop.varying.count(variable_of(stmt)))
            limit = std::max(limit, limit_by_count(loop, stmt));
    });
    return limit <= max_limit_us ? limit : 0;
}

} // namespace cody
