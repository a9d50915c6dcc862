/*
 * Rewrites a function that reaches the device. Most code is copied, with a hook before each thing
 * that needs a commit. An expression that may be a symbol becomes a series of hook calls instead,
 * which leave its value in a cell of the function's frame.
 */
#include "instrument/rewrite.h"

#include "instrument/symbols.h"

#include <llvm/Support/SaveAndRestore.h>
#include <stdexcept>

namespace cody
{
namespace
{

using std::string;
using std::to_string;

/* How long each poll of a loop waits, if the loop's own limit is not known. */
constexpr uint64_t poll_slice_us = 10000;

string hook(const string &name, const std::vector<string> &arguments = {})
{
    string text = "cody_" + name + "(&cody_frame";

    for (const string &argument : arguments)
        text += ", " + argument;
    return text + ")";
}

/* The same as a statement, for a hook whose first argument is a cell. */
string on_cell(const string &name, unsigned cell, std::vector<string> arguments = {})
{
    arguments.insert(arguments.begin(), to_string(cell));
    return hook(name, arguments) + "; ";
}

string name_of(QualType type)
{
    if (const auto *enumeration = type->getAs<EnumType>())
        type = enumeration->getDecl()->getIntegerType();
    return type.getCanonicalType().getUnqualifiedType().getAsString();
}

class Rewriter : public Copier
{
public:
    Rewriter(const Program &program, const Function &function, Report &report)
        : Copier(program, function.unit, report), function(function), body(function.body),
          flow(program, function), polls(find_polls(program, function, flow)),
          symbols(program, function, polls), free_cell(symbols.variables.size()),
          cell_count(free_cell)
    {
    }

    string whole_body()
    {
        string inner = text(body.root);
        string start = "{ struct cody_cell cody_cells[" + to_string(cell_count + !cell_count) +
                       "]; struct cody_frame cody_frame __attribute__((cleanup(cody_leave))); ";

        for (const Poll &poll : polls)
            if (poll.obstacle.empty())
                start += "enum cody_poll_state " + state_of(poll) + "; ";
        start += hook("enter", {"cody_cells", to_string(cell_count),
                                string(function.hot ? "CODY_HOOK_HOT" : "0") +
                                    (gives_result() ? " | CODY_HOOK_GIVES_RESULT" : "")}) +
                 "; ";
        for (const ParmVarDecl *parameter : body.decl->parameters())
            if (auto cell = symbols.cell(parameter))
                start += on_cell("cell_set", *cell, {parameter->getNameAsString()});
        return start + inner + " }";
    }

    string text(const Stmt *stmt) override
    {
        const auto *expr = dyn_cast<Expr>(stmt);

        if (expr && (symbols.may_be_symbol(expr) || symbols.is_symbolic_assignment(expr)))
            return needed(expr);
        if (is_constant_query(stmt))
            return mentions_rewritten_value(cast<CallExpr>(stmt)->getArg(0)) ? "0" : old_text(stmt);
        if (const auto *call = dyn_cast<CallExpr>(stmt))
            return call_text(call);
        if (const auto *declaration = dyn_cast<DeclStmt>(stmt))
            return declaration_text(declaration);
        string first = body.is_loop(stmt) ? loop_start(stmt) : hook_before(stmt);
        if (first.empty() || (accessed_by(stmt) && has_address(accessed_by(stmt))))
            return Copier::text(stmt);
        return expr ? "(" + first + ", " + Copier::text(stmt) + ")"
                    : before_statement(first) + Copier::text(stmt);
    }

private:
    bool gives_result() const
    {
        return function.returns_result ||
               llvm::any_of(body.decl->parameters(), [](const ParmVarDecl *one) {
                   return can_return_result(one->getType());
               });
    }

    /* Keeps the cells up to `cell` from whatever is rewritten while the result lives. */
    llvm::SaveAndRestore<unsigned> reserve(unsigned cell)
    {
        cell_count = std::max(cell_count, cell + 1);
        return {free_cell, cell + 1};
    }

    /* Values */

    /* The compiler could take a cell's unused variable for a constant. */
    bool mentions_rewritten_value(const Expr *expr) const
    {
        return any_within(expr, [&](const Stmt *stmt) {
            return symbols.cell(variable_of(stmt)) || program.effect(stmt) == Effect::read ||
                   needs_guard(stmt);
        });
    }

    /* An implicit conversion has no text, and would be lost where the expression moves. */
    string converted_text(const Expr *expr)
    {
        return "(" + name_of(expr->getType()) + ")(" + text(expr) + ")";
    }

    string needed(const Expr *expr)
    {
        unsigned cell = free_cell;
        string steps = into_cell(expr, cell);
        string value = body.is_discarded(expr) ? "0" : hook("cell_need", {to_string(cell)});

        return "({ " + steps + "(" + name_of(expr->getType()) + ")" + value + "; })";
    }

    string wrap_to(QualType type, unsigned cell) const
    {
        unsigned bits = width_of(type, body);

        return bits == 64 ? ""
                          : on_cell("cell_convert", cell,
                                    {to_string(bits),
                                     type->isSignedIntegerOrEnumerationType() ? "1" : "0"});
    }

    string convert(QualType from, QualType to, unsigned cell) const
    {
        bool from_signed = from->isSignedIntegerOrEnumerationType();
        bool to_signed = to->isSignedIntegerOrEnumerationType();
        bool keeps_value = from_signed == to_signed
                               ? width_of(to, body) >= width_of(from, body)
                               : to_signed && width_of(to, body) > width_of(from, body);

        return keeps_value ? "" : wrap_to(to, cell);
    }

    /* cell = cell OP (cell + 1), in `type`. */
    string apply(BinaryOperatorKind op, QualType type, unsigned cell) const
    {
        if (BinaryOperator::isCompoundAssignmentOp(op))
            op = BinaryOperator::getOpForCompoundAssignment(op);
        bool stays_in_range = BinaryOperator::isBitwiseOp(op) || op == BO_Shr;
        return on_cell("cell_apply", cell, {expression_op(op, type)}) +
               (stays_in_range ? "" : wrap_to(type, cell));
    }

    /* `address` is the text of the lvalue's, if it is in memory. */
    string load(const Expr *lvalue, const string &address, unsigned cell) const
    {
        QualType type = lvalue->getType();

        if (auto home = symbols.cell(variable_of(lvalue)))
            return on_cell("cell_copy", cell, {to_string(*home)});
        return on_cell("cell_load", cell, {address, to_string(width_of(type, body) / 8)}) +
               (type->isSignedIntegerOrEnumerationType() ? wrap_to(type, cell) : "");
    }

    string assign(const BinaryOperator *assignment, unsigned cell)
    {
        const Expr *target = assignment->getLHS();
        const auto *compound = dyn_cast<CompoundAssignOperator>(assignment);
        std::optional<unsigned> home = symbols.cell(variable_of(target));
        QualType type = target->getType();
        string steps = into_cell(assignment->getRHS(), compound ? cell + 1 : cell);
        auto held = reserve(cell + 1);
        string address = "cody_at" + to_string(cell);

        if (!home)
            steps += "void *" + address + " = &" + text(target) + "; ";
        if (compound)
            steps += load(target, address, cell) +
                     convert(type, compound->getComputationLHSType(), cell) +
                     apply(compound->getOpcode(), compound->getComputationResultType(), cell) +
                     convert(compound->getComputationResultType(), type, cell);
        if (home)
            return steps + on_cell("cell_copy", *home, {to_string(cell)});
        return "{ " + steps +
               on_cell("cell_store", cell, {address, to_string(width_of(type, body) / 8)}) + "} ";
    }

    string unary_into_cell(const UnaryOperator *unary, unsigned cell)
    {
        string steps = into_cell(unary->getSubExpr(), cell);
        auto held = reserve(cell + 1);

        if (unary->getOpcode() == UO_Plus)
            return steps;
        /* -x is x * -1, and ~x is x ^ -1. */
        return steps + on_cell("cell_set", cell + 1, {"(" + name_of(unary->getType()) + ")-1"}) +
               apply(unary->getOpcode() == UO_Minus ? BO_Mul : BO_Xor, unary->getType(), cell);
    }

    /* Statements that leave the value in the cell, without waiting for a read if they can. */
    string into_cell(const Expr *expr, unsigned cell)
    {
        auto held = reserve(cell);
        const Expr *bare = expr->IgnoreParens();

        if (symbols.is_symbolic_assignment(bare))
            return assign(cast<BinaryOperator>(bare), cell);
        if (!symbols.may_be_symbol(bare))
            return on_cell("cell_set", cell, {converted_text(expr)});
        if (const Expr *lvalue = accessed_by(bare))
            return load(lvalue, symbols.cell(variable_of(lvalue)) ? "" : "&" + text(lvalue), cell);
        if (const auto *conversion = dyn_cast<CastExpr>(bare))
            return into_cell(conversion->getSubExpr(), cell) +
                   convert(conversion->getSubExpr()->getType(), bare->getType(), cell);
        if (const auto *unary = dyn_cast<UnaryOperator>(bare))
            return unary_into_cell(unary, cell);
        if (const auto *binary = dyn_cast<BinaryOperator>(bare)) {
            string left = into_cell(binary->getLHS(), cell);

            return left + into_cell(binary->getRHS(), cell + 1) +
                   apply(binary->getOpcode(), binary->getType(), cell);
        }
        return access(cast<CallExpr>(bare), "read", cell) +
               (bare->getType()->isSignedIntegerType() ? wrap_to(bare->getType(), cell) : "");
    }

    /* Accesses */

    string flags_of(const Stmt *stmt) const
    {
        bool dependent =
            isa<CallExpr>(stmt) ? flow.is_dependent(cast<CallExpr>(stmt)) : flow.is_steered(stmt);

        return dependent ? "CODY_HOOK_DEPENDENT" : "0";
    }

    string site_of(const Stmt *stmt)
    {
        return to_string(report.site(unit.place(stmt->getBeginLoc()))) + "u";
    }

    void note(const Stmt *stmt, const string &outcome, const string &detail)
    {
        report.add(unit.place(stmt->getBeginLoc()), function.name, outcome, detail);
    }

    /* The register's address, after any arguments that matter only for their side effects. */
    string address_text(const CallExpr *call)
    {
        const Rule *rule = program.rule(call->getDirectCallee());
        string others;

        for (int i = 0; i < rule->parameter_count; i++)
            if (i != rule->address && i != rule->value)
                others += "(void)(" + text(call->getArg(i)) + "), ";
        return "(const volatile void *)(" + others + text(program.address(call)) + ")";
    }

    string access(const CallExpr *call, const string &kind, unsigned cell,
                  const string &detail = "")
    {
        auto held = reserve(cell);

        note(call, (function.hot ? "deferred " : "synchronous ") + kind,
             detail + (flow.is_dependent(call) ? ", dependent" : ""));
        return on_cell("reg_" + kind, cell, {address_text(call), site_of(call), flags_of(call)});
    }

    string write_text(const CallExpr *call)
    {
        const Expr *value = call->getArg(program.rule(call, Role::write)->value);
        bool is_symbolic = function.hot && symbols.may_be_symbol(value);
        unsigned cell = free_cell;
        string steps = into_cell(value, cell);

        return "({ " + steps + access(call, "write", cell, is_symbolic ? ", may be symbolic" : "") +
               "})";
    }

    /* The guest still waits as it did, after the device has been told to. */
    string delay_time_text(const CallExpr *call, const Rule &rule)
    {
        const Poll *poll = poll_with(&Poll::delays, call);
        string time = "(cody_time * " + to_string(rule.multiplier) + "ull + " +
                      to_string(rule.divisor - 1) + ") / " + to_string(rule.divisor);

        /* In an offloaded loop, only a delay that comes before the first read is one of its own. */
        return "({ unsigned long long cody_time = " + converted_text(call->getArg(rule.time)) +
               "; " + (poll ? "if (" + state_of(*poll) + " == CODY_POLL_UNSENT) " : "") +
               hook("delay", {time, site_of(call), poll ? flags_of(*poll, call) : flags_of(call)}) +
               "; cody_time; })";
    }

    /* Polls */

    const Poll *poll_with(std::set<const Stmt *> Poll::*members, const Stmt *stmt) const
    {
        for (const Poll &poll : polls)
            if (poll.obstacle.empty() && (poll.*members).count(stmt))
                return &poll;
        return nullptr;
    }

    string state_of(const Poll &poll) const
    {
        return "cody_poll" + to_string(&poll - polls.data());
    }

    /* The loop's own turns do not make it dependent, as they are all one action. */
    string flags_of(const Poll &poll, const Stmt *stmt) const
    {
        auto is_result = [&](const Expr *expr) { return expr && flow.is_result(expr); };
        bool dependent = flow.is_steered(stmt, poll.loop) || is_result(poll.value) ||
                         llvm::any_of(poll.masks, is_result) ||
                         is_result(program.address(cast<CallExpr>(*poll.reads.begin())));

        return dependent ? "CODY_HOOK_DEPENDENT" : "0";
    }

    /* A constant's name may not be in scope at every read. */
    string operand_of_test(const Expr *operand)
    {
        std::optional<int64_t> constant = body.fold(operand);

        return constant ? to_string(uint64_t(*constant)) + "ull" : "(" + text(operand) + ")";
    }

    string poll_text(const Poll &poll, const CallExpr *read)
    {
        string mask = "0xffffffffu", value = "0";
        string flags = flags_of(poll, read) + (poll.differs ? " | CODY_HOOK_DIFFERS" : "") +
                       (poll.limit_us ? "" : " | CODY_HOOK_REPEATS");

        for (const Expr *one : poll.masks)
            mask += " & " + operand_of_test(one);
        if (poll.value)
            value = (width_of(poll.value->getType(), body) > 32 ? "" : "(unsigned)") +
                    operand_of_test(poll.value);
        return "(" + (read == poll.priming_read ? state_of(poll) + " = CODY_POLL_UNSENT, " : "") +
               "(" + name_of(read->getType()) + ")" +
               hook("reg_poll", {"&" + state_of(poll), address_text(read), mask, value,
                                 to_string(poll.limit_us ? poll.limit_us : poll_slice_us) + "u",
                                 site_of(poll.loop), flags}) +
               ")";
    }

    string loop_start(const Stmt *loop)
    {
        auto poll = llvm::find_if(polls, [&](const Poll &one) { return one.loop == loop; });

        if (poll == polls.end())
            return "";
        if (!poll->obstacle.empty()) {
            note(loop, "loop left alone", ": " + poll->obstacle);
            return "";
        }
        note(loop, "offloaded loop",
             poll->limit_us ? ", for " + to_string(poll->limit_us) + " us" : ", in slices");
        return poll->priming_read ? "" : state_of(*poll) + " = CODY_POLL_UNSENT";
    }

    /* Commits */

    bool needs_guard(const Stmt *stmt) const
    {
        const Expr *lvalue = accessed_by(stmt);
        const VarDecl *variable = variable_of(lvalue);

        /* A constant may be part of a constant expression, and no store goes to it. */
        return lvalue && symbols.defers_stores() && !body.is_private(variable) &&
               !(variable && variable->getType().isConstQualified());
    }

    /* What must run between the statement's operands and the statement itself. */
    string hook_before(const Stmt *stmt) const
    {
        switch (program.effect(stmt)) {
        case Effect::none:
            return needs_guard(stmt) ? hook("settle_all") : "";
        case Effect::driver:
            return hook(program.callee(stmt)->hot ? "call_hot" : "call_out", {flags_of(stmt)});
        case Effect::outside:
            return hook("call_out", {flags_of(stmt)});
        case Effect::externalises:
            return "cody_externalise()";
        default:
            return symbols.defers_stores() ? hook("settle_all") : "";
        }
    }

    string call_text(const CallExpr *call)
    {
        if (const Poll *poll = poll_with(&Poll::reads, call))
            return poll_text(*poll, call);
        if (program.effect(call) == Effect::write)
            return write_text(call);
        string first = hook_before(call);
        return first.empty() ? Copier::text(call) : "(" + first + ", " + Copier::text(call) + ")";
    }

    /* An operand that may add to the queue makes the call's hook run again. */
    string operand_text(const CallExpr *call, const Expr *operand)
    {
        const Rule *delay = program.rule(call, Role::delay);
        string again = hook_before(call);

        if (delay && operand == call->getArg(delay->time))
            return delay_time_text(call, *delay);
        if (again.empty() || !any_within(operand, [&](const Stmt *stmt) {
                return program.effect(stmt) >= Effect::outside ||
                       symbols.is_symbolic_assignment(stmt);
            }))
            return text(operand);
        if (operand->getType()->isPointerType() &&
            any_within(operand, [](const Stmt *stmt) { return isa<CompoundLiteralExpr>(stmt); }))
            throw std::runtime_error(unit.place(operand->getBeginLoc()).text() +
                                     ": an argument has both a call and a pointer to a compound "
                                     "literal; give the literal a variable");
        return "({ __auto_type cody_operand = ((void)0, " + text(operand) + "); " + again +
               "; cody_operand; })";
    }

    string guarded_text(const Stmt *user, const Expr *lvalue)
    {
        string type = "__typeof__(" + old_text(lvalue) + ")", address = "&" + text(lvalue);

        return "(*(" + type + " *)" +
               (lvalue->getType().isVolatileQualified()
                    ? hook("share", {address, flags_of(user)})
                    : hook("settle", {address, "sizeof(" + type + ")"})) +
               ")";
    }

    string part_text(const Stmt *part) override
    {
        const Stmt *whole = body.parent(part);
        const auto *expr = dyn_cast<Expr>(part);

        if (!expr)
            return text(part);
        if (auto home = symbols.cell(body.initialised_by(expr))) {
            unsigned cell = free_cell;

            return "({ " + into_cell(expr, cell) + on_cell("cell_copy", *home, {to_string(cell)}) +
                   "(" + name_of(expr->getType()) + ")0; })";
        }
        if (const auto *call = dyn_cast<CallExpr>(whole))
            return operand_text(call, expr);
        if (expr == accessed_by(whole) && has_address(expr) && !hook_before(whole).empty())
            return guarded_text(whole, expr);
        return text(part);
    }

    /* A variable declared after the others goes before them, and so does its cleanup. */
    string declaration_text(const DeclStmt *declaration)
    {
        const auto *loop = dyn_cast<ForStmt>(body.parent(declaration));
        bool commits = program.effect(declaration) == Effect::outside;
        string copy = Copier::text(declaration);

        if (!commits && !(symbols.defers_stores() && declares_memory(body, declaration)))
            return copy;
        string guard = "*cody_scope" + to_string(scope_count++) + " __attribute__((cleanup(" +
                       (commits ? "cody_scope_commit" : "cody_scope_settle") +
                       "))) = (void *)&cody_frame;";
        if (loop && loop->getInit() == declaration)
            return copy.substr(0, copy.rfind(';')) + ", " + guard;
        return copy + " void " + guard;
    }

    const Function &function;
    const Body &body;
    const Flow flow;
    const std::vector<Poll> polls;
    const Symbols symbols;
    unsigned free_cell; /* the first that no enclosing expression is using */
    unsigned cell_count;
    unsigned scope_count = 0;
};

} // namespace

std::string rewrite_function(const Program &program, const Function &function, Report &report)
{
    return Rewriter(program, function, report).whole_body();
}

} // namespace cody
