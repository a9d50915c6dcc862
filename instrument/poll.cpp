#include "instrument/poll.h"

namespace cody
{

/* The variable to which this assignment, step or initial value gives a value. */
static const VarDecl *set_by(const Body &body, const Stmt *stmt)
{
    if (!isa<Expr>(stmt))
        return nullptr;
    return body.defined_by(stmt) ? body.defined_by(stmt) : body.initialised_by(cast<Expr>(stmt));
}

Loop::Loop(const Program &program, const Body &body, const Flow &flow, const Stmt *stmt)
    : program(program), body(body), flow(flow), stmt(stmt), exits(flow.exits(stmt))
{
    walk(stmt, [&](const Stmt *part) {
        if (!flow.repeats(part, stmt))
            return;
        turn.push_back(part);
        in_turn.insert(part);
        varying.insert(set_by(body, part));
    });
    varying.erase(nullptr);
}

bool Loop::is_invariant(const Expr *expr) const
{
    return !any_within(expr, [&](const Stmt *part) {
        return program.effect(part) != Effect::none || stored_by(part) || isa<StmtExpr>(part) ||
               varying.count(variable_of(part));
    });
}

static const Expr *other_operand(const BinaryOperator *binary, const Stmt *operand)
{
    return encloses(binary->getLHS(), operand) ? binary->getRHS() : binary->getLHS();
}

/* The count, with any parentheses, conversions and steps round it. */
static const Expr *whole_count(const Body &body, const Stmt *count)
{
    while (isa<ParenExpr, ImplicitCastExpr>(body.parent(count)) ||
           stored_by(body.parent(count)) == count)
        count = body.parent(count);
    return cast<Expr>(count);
}

const Expr *Loop::bound_of(const Stmt *count) const
{
    const Expr *whole = whole_count(body, count);
    const auto *comparison = dyn_cast<BinaryOperator>(body.parent(whole));

    if (comparison && comparison->isComparisonOp())
        return other_operand(comparison, whole);
    return body.is_condition(whole) ? nullptr : whole;
}

namespace
{

/* Null stands for zero. */
bool same_or_zero(const Body &body, const Expr *one, const Expr *other)
{
    if (one && other)
        return body.same(one, other);
    return (!one || body.fold(one) == 0) && (!other || body.fold(other) == 0);
}

/* What can run after `from` until the variable is given another value. */
std::vector<const Stmt *> lifetime(const Loop &loop, const Stmt *from, const VarDecl *variable)
{
    return loop.flow.after(
        from, [&](const Stmt *stmt) { return loop.body.defined_by(stmt) == variable; });
}

/* The lifetime of that value. An initial value comes just before its variable's declaration. */
std::vector<const Stmt *> life_of(const Loop &loop, const Stmt *definition, const VarDecl *variable)
{
    std::vector<const Stmt *> life = lifetime(loop, definition, variable);

    return definition == variable->getInit() && !life.empty()
               ? lifetime(loop, life.back(), variable)
               : life;
}

bool is_use(const Body &body, const Stmt *stmt, const VarDecl *variable)
{
    if (!isa<DeclRefExpr>(stmt) || variable_of(stmt) != variable || !body.user(stmt))
        return false;
    const auto *assignment = dyn_cast<BinaryOperator>(body.user(stmt));
    return !assignment || assignment->getOpcode() != BO_Assign;
}

/* What an expression makes of the register's value. */
struct Reading {
    std::vector<const Expr *> masks;
    const Expr *value = nullptr;
    bool is_test = false; /* it is no longer the masked value, but says whether that is `value` */
    bool differs = false; /* the test is true if it is not */
    std::vector<const Stmt *> since_read; /* what may have run in between, outside the turn */
};

/* Follows the values of reads to every place where they are used, which must be one same test. */
class Tracer
{
public:
    explicit Tracer(const Loop &loop) : loop(&loop)
    {
    }

    bool trace(const Expr *expr, Reading reading)
    {
        const Body &body = loop->body;
        const auto *above = dyn_cast<Expr>(body.parent(expr));
        const auto *binary = dyn_cast_or_null<BinaryOperator>(above);

        if (!reading.is_test && body.is_condition(expr) && !make_test(reading, nullptr, true))
            return false;
        if (reading.is_test)
            truths[expr->IgnoreParens()] = reading.differs;
        if (body.is_discarded(expr))
            return true;
        if (body.is_private(body.initialised_by(expr)))
            return trace_variable(body.initialised_by(expr), expr, reading);
        if (binary && binary->getOpcode() == BO_Assign && body.defined_by(binary))
            return trace_variable(body.defined_by(binary), binary, reading) &&
                   trace(binary, reading);
        if (above && passes_on(above, expr, reading))
            return trace(above, reading);
        if (reading.is_test)
            return true; /* which is as it would have been, wherever it goes */
        if (!binary || !loop->is_invariant(other_operand(binary, expr)))
            return false;
        if (binary->getOpcode() == BO_And)
            reading.masks.push_back(other_operand(binary, expr));
        else if (!binary->isEqualityOp() ||
                 !make_test(reading, other_operand(binary, expr), binary->getOpcode() == BO_NE))
            return false;
        return trace(binary, reading);
    }

    std::optional<Reading> test;
    unsigned test_count = 0;
    std::map<const Expr *, bool> truths; /* the tests, and whether each `differs` */
    std::set<const VarDecl *> variables;
    std::set<const Stmt *> definitions; /* of these: assignments and initial values */

private:
    bool passes_on(const Expr *above, const Expr *expr, Reading &reading) const
    {
        const auto *conversion = dyn_cast<CastExpr>(above);
        const auto *unary = dyn_cast<UnaryOperator>(above);

        if (isa<ParenExpr>(above))
            return true;
        if (conversion && above->getType()->isIntegerType()) {
            unsigned from = width_of(expr->getType(), loop->body);
            unsigned to = width_of(above->getType(), loop->body);

            return reading.is_test ||
                   (to >= 32 && (to <= from || !expr->getType()->isSignedIntegerType()));
        }
        if (unary && unary->getOpcode() == UO_LNot) {
            reading.differs = !reading.differs;
            return true;
        }
        return hinted_by(above) == expr;
    }

    bool trace_variable(const VarDecl *variable, const Expr *definition, const Reading &reading)
    {
        std::vector<const Stmt *> life;

        if (!definitions.insert(definition).second)
            return reading.is_test; /* a value that comes here twice may be masked otherwise */
        variables.insert(variable);
        life = life_of(*loop, definition, variable);
        for (const Stmt *use : life) {
            if (!is_use(loop->body, use, variable))
                continue;
            Reading used = reading;
            for (const Stmt *stmt : life)
                if (!loop->in_turn.count(stmt) && changes_state(stmt) &&
                    loop->body.defined_by(stmt) != variable &&
                    llvm::is_contained(lifetime(*loop, stmt, variable), use))
                    used.since_read.push_back(stmt);
            if (!trace(cast<Expr>(use), used))
                return false;
        }
        return true;
    }

    bool changes_state(const Stmt *stmt) const
    {
        Effect effect = loop->program.effect(stmt);

        return stored_by(stmt) || isa<DeclStmt>(stmt) ||
               (effect > Effect::pure && effect != Effect::read);
    }

    /* The operand may have had another value, or none, when the register was read. */
    bool is_stale(const Expr *operand, const Reading &reading) const
    {
        const Body &body = loop->body;

        return operand && llvm::any_of(reading.since_read, [&](const Stmt *stmt) {
                   return any_within(operand, [&](const Stmt *part) {
                       if (body.defined_by(stmt))
                           return variable_of(part) == body.defined_by(stmt);
                       return accessed_by(part) && !body.private_variable(accessed_by(part));
                   });
               });
    }

    bool make_test(Reading &reading, const Expr *value, bool differs)
    {
        const Body &body = loop->body;
        auto same = [&](const Expr *one, const Expr *other) { return body.same(one, other); };
        auto stale = [&](const Expr *operand) { return is_stale(operand, reading); };

        reading.value = value;
        reading.differs = differs;
        reading.is_test = true;
        if (stale(value) || llvm::any_of(reading.masks, stale))
            return false;
        if (!test)
            test = reading;
        test_count++;
        return same_or_zero(body, value, test->value) &&
               std::equal(reading.masks.begin(), reading.masks.end(), test->masks.begin(),
                          test->masks.end(), same);
    }

    const Loop *loop;
};

std::string name_of_callee(const Stmt *stmt)
{
    const FunctionDecl *callee = cast<CallExpr>(stmt)->getDirectCallee();

    return callee ? callee->getNameAsString() + "()" : "through a pointer";
}

class Analysis
{
public:
    Analysis(const Loop &loop, Poll &poll) : loop(loop), body(loop.body), poll(poll), tracer(loop)
    {
    }

    /* Returns the obstacle, if there is one. */
    std::string run()
    {
        for (auto step : {&Analysis::check_effects, &Analysis::check_addresses,
                          &Analysis::find_test, &Analysis::check_exits, &Analysis::check_counts})
            if (std::string obstacle = (this->*step)(); !obstacle.empty())
                return obstacle;
        add_priming_read();
        return "";
    }

private:
    std::string check_effects()
    {
        for (const Stmt *stmt : loop.turn) {
            Effect effect = loop.program.effect(stmt);

            if (effect == Effect::read)
                poll.reads.insert(stmt);
            else if (effect == Effect::delay)
                poll.delays.insert(stmt);
            else if (effect == Effect::write)
                return "not idempotent: it writes a register";
            else if (effect >= Effect::inert && isa<CallExpr>(stmt))
                return "external impact: it calls " + name_of_callee(stmt);
            else if (effect >= Effect::inert && (!accessed_by(stmt) || stored_by(stmt)))
                return "external impact: it has assembly, an atomic or a volatile store";
            if (effect == Effect::read && !address)
                address = loop.program.address(cast<CallExpr>(stmt));
        }
        if (any_within(loop.stmt,
                       [](const Stmt *stmt) { return isa<LabelStmt, SwitchCase>(stmt); }))
            return "not a simple wait: it has a label";
        for (const Stmt *read : poll.reads)
            for (const Stmt *above = read; above != loop.stmt; above = body.parent(above))
                if (body.is_loop(above))
                    return "not a simple wait: it reads in an inner loop";
        return address ? "" : "not a simple wait: it reads no register itself";
    }

    std::string check_addresses()
    {
        for (const Stmt *read : poll.reads)
            if (!loop.is_invariant(loop.program.address(cast<CallExpr>(read))))
                return "address computed in the loop: the register's";
        for (const Stmt *stmt : loop.turn)
            if (const Expr *lvalue = accessed_by(stmt);
                lvalue && !variable_of(lvalue) && !loop.is_invariant(lvalue))
                return "address computed in the loop: that of memory that it uses";
        for (const Stmt *read : poll.reads)
            if (!is_same_read(read))
                return "not a simple wait: it reads two registers";
        for (const Stmt *stmt : loop.turn)
            if (body.stores_to_memory(stmt) ||
                (set_by(body, stmt) && !body.is_private(set_by(body, stmt))))
                return "count escapes: each turn stores to memory";
        return "";
    }

    bool is_same_read(const Stmt *stmt) const
    {
        return loop.program.effect(stmt) == Effect::read &&
               body.same(loop.program.address(cast<CallExpr>(stmt)), address);
    }

    std::string find_test()
    {
        for (const Stmt *read : poll.reads)
            if (!tracer.trace(cast<Expr>(read), {}))
                return "value matters: it is used beyond one test of a mask and a value";
        for (const Stmt *stmt : loop.turn) {
            const VarDecl *variable = set_by(body, stmt);

            if (tracer.variables.count(variable) && !tracer.definitions.count(stmt))
                return "value matters: " + variable->getNameAsString() + " is also set otherwise";
        }
        if (!tracer.test)
            return "not a simple wait: it does not test what it reads";
        poll.masks = tracer.test->masks;
        poll.value = tracer.test->value;
        return "";
    }

    std::string check_exits()
    {
        std::set<bool> differs;

        for (const auto &[condition, when] : loop.exits) {
            if (auto test = tracer.truths.find(condition); test != tracer.truths.end()) {
                differs.insert(test->second == when);
                continue;
            }
            if (loop.is_invariant(condition) || any_within(condition, [&](const Stmt *stmt) {
                    return tracer.truths.count(dyn_cast<Expr>(stmt));
                }))
                return "not a simple wait: it has an exit that is neither its test nor a limit";
            limits.push_back(condition);
            if (uint64_t limit = find_limit(loop, condition))
                poll.limit_us = poll.limit_us ? std::min(poll.limit_us, limit) : limit;
        }
        if (differs.size() != 1)
            return "not a simple wait: its test alone does not end it";
        poll.differs = *differs.begin();
        for (const Expr *limit : limits)
            add_last_read(limit);
        return "";
    }

    /* Asks only whether the count reached the limit. */
    bool tests_limit(const Stmt *use) const
    {
        const Expr *bound = loop.bound_of(use);
        const VarDecl *fixed = bound ? body.private_variable(bound->IgnoreImpCasts()) : nullptr;

        if (stored_by(body.user(use)) ||
            (bound && !body.fold(bound) && !(fixed && body.assignments(fixed).empty())))
            return false;
        return llvm::any_of(limits, [&](const Expr *limit) {
            return any_within(limit, [&](const Stmt *stmt) {
                return isa<DeclRefExpr>(stmt) && variable_of(stmt) == variable_of(use) &&
                       same_or_zero(body, loop.bound_of(stmt), bound);
            });
        });
    }

    std::string check_counts()
    {
        for (const Stmt *stmt : loop.turn) {
            const VarDecl *count = set_by(body, stmt);

            if (!count || tracer.variables.count(count))
                continue;
            for (const Stmt *use : life_of(loop, stmt, count))
                if (is_use(body, use, count) && !loop.in_turn.count(use) && !tests_limit(use))
                    return "count escapes: " + count->getNameAsString() +
                           " is used for more than to see whether it ran out";
        }
        return "";
    }

    /* Makes the statement's read part of the poll, if it only gives the loop's variable a value. */
    const Stmt *absorb(const Stmt *stmt)
    {
        const auto *assignment = dyn_cast<BinaryOperator>(stmt);
        const auto *declaration = dyn_cast<DeclStmt>(stmt);
        const auto *last =
            declaration ? dyn_cast<VarDecl>(*std::prev(declaration->decl_end())) : nullptr;
        const VarDecl *variable = assignment ? body.defined_by(assignment) : last;
        Tracer attempt = tracer;
        const Expr *read = nullptr;

        if (!tracer.variables.count(variable))
            return nullptr;
        if (const Expr *value = assignment ? assignment->getRHS() : variable->getInit())
            read = value->IgnoreParenImpCasts();
        if (!read || !is_same_read(read) || !attempt.trace(read, {}) ||
            attempt.test_count == tracer.test_count)
            return nullptr;
        poll.reads.insert(read);
        return read;
    }

    /* if (timed out) { value = read(); break; } */
    void add_last_read(const Expr *limit)
    {
        const Stmt *above = limit;

        while (isa<Expr>(above))
            above = body.parent(above);
        if (const auto *branch = dyn_cast<IfStmt>(above))
            if (const auto *block = dyn_cast<CompoundStmt>(branch->getThen());
                block && !block->body_empty() && !loop.in_turn.count(block->body_front()))
                absorb(block->body_front());
    }

    /* It only gives a constant to a local that the register's address does not use. */
    bool only_sets_a_count(const Stmt *stmt) const
    {
        const VarDecl *count = body.defined_by(stmt);
        auto is_count = [&](const Stmt *part) { return variable_of(part) == count; };

        return count && !tracer.variables.count(count) && !any_within(address, is_count) &&
               llvm::all_of(parts(stmt), [&](const Stmt *part) {
                   return is_count(part) || body.fold(cast<Expr>(part));
               });
    }

    /* value = read(); while (--count && value & BUSY) value = read(); */
    void add_priming_read()
    {
        std::vector<const Stmt *> before;

        if (const auto *block = dyn_cast<CompoundStmt>(body.parent(loop.stmt)))
            before.assign(block->body_begin(), llvm::find(block->body(), loop.stmt));
        if (const auto *counted = dyn_cast<ForStmt>(loop.stmt); counted && counted->getInit())
            before.push_back(counted->getInit());
        while (!before.empty() && only_sets_a_count(before.back()))
            before.pop_back();
        if (!before.empty())
            poll.priming_read = absorb(before.back());
    }

    const Loop &loop;
    const Body &body;
    Poll &poll;
    Tracer tracer;
    const Expr *address = nullptr;
    std::vector<const Expr *> limits; /* the conditions of the exits other than the test */
};

} // namespace

std::vector<Poll> find_polls(const Program &program, const Function &function, const Flow &flow)
{
    std::vector<Poll> polls;

    walk(function.body.root, [&](const Stmt *stmt) {
        auto reads = [&](const Stmt *part) {
            return program.rule(part, Role::read) ||
                   (program.callee(part) && program.callee(part)->returns_result);
        };
        auto is_result = [&](const Flow::Exit &exit) { return flow.is_result(exit.condition); };

        if (!function.body.is_loop(stmt) || !any_within(stmt, reads))
            return;
        Loop loop(program, function.body, flow, stmt);
        if (llvm::none_of(loop.exits, is_result))
            return;
        Poll &poll = polls.emplace_back();
        poll.loop = stmt;
        poll.obstacle = Analysis(loop, poll).run();
    });
    return polls;
}

} // namespace cody
