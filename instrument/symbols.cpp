#include "instrument/symbols.h"

namespace cody
{

const char *expression_op(BinaryOperatorKind op, QualType left)
{
    if (BinaryOperator::isCompoundAssignmentOp(op))
        op = BinaryOperator::getOpForCompoundAssignment(op);
    switch (op) {
    case BO_Add:
        return "CODY_EXPR_ADD";
    case BO_Sub:
        return "CODY_EXPR_SUBTRACT";
    case BO_Mul:
        return "CODY_EXPR_MULTIPLY";
    case BO_And:
        return "CODY_EXPR_AND";
    case BO_Or:
        return "CODY_EXPR_OR";
    case BO_Xor:
        return "CODY_EXPR_XOR";
    case BO_Shl:
        return "CODY_EXPR_SHIFT_LEFT";
    case BO_Shr:
        return left->isSignedIntegerOrEnumerationType() ? "CODY_EXPR_SHIFT_RIGHT_SIGNED"
                                                        : "CODY_EXPR_SHIFT_RIGHT";
    default:
        return nullptr;
    }
}

bool has_address(const Expr *lvalue)
{
    const auto *member = dyn_cast<MemberExpr>(lvalue->IgnoreParens());
    const VarDecl *variable = variable_of(lvalue);

    if (!lvalue->isLValue() || lvalue->getObjectKind() != OK_Ordinary)
        return false;
    if (member && !member->isArrow())
        return has_address(member->getBase());
    return !variable || variable->getStorageClass() != SC_Register;
}

bool declares_memory(const Body &body, const Stmt *stmt)
{
    return isa<DeclStmt>(stmt) &&
           llvm::any_of(cast<DeclStmt>(stmt)->decls(), [&](const Decl *decl) {
               const auto *variable = dyn_cast<VarDecl>(decl);

               return variable && variable->hasLocalStorage() && !body.is_private(variable);
           });
}

Symbols::Symbols(const Program &program, const Function &function, const std::vector<Poll> &polls)
    : program(program), body(function.body)
{
    for (const Poll &poll : polls)
        if (poll.obstacle.empty())
            polled.insert(poll.reads.begin(), poll.reads.end());
    if (!function.hot)
        return;
    bool in_memory_too = can_guard_scopes();
    for (size_t known = SIZE_MAX; known != variables.size() + places.size();) {
        known = variables.size() + places.size();
        walk(body.root, [&](const Stmt *stmt) { note(stmt, in_memory_too); });
    }
}

/*
 * A variable with a cleanup follows each local that has an address, and settles stores before that
 * local goes. C lets no jump pass such a variable, and a compound literal has no place for one.
 */
bool Symbols::can_guard_scopes() const
{
    auto has = [&](const Predicate &matches) { return any_within(body.root, matches); };

    return !has([](const Stmt *stmt) { return isa<CompoundLiteralExpr>(stmt); }) &&
           !(has([&](const Stmt *stmt) { return declares_memory(body, stmt); }) &&
             has([](const Stmt *stmt) { return isa<LabelStmt, SwitchStmt>(stmt); }));
}

void Symbols::note(const Stmt *stmt, bool in_memory_too)
{
    const auto *expr = dyn_cast<Expr>(stmt);
    const VarDecl *variable = nullptr;

    if (expr && body.initialised_by(expr) && may_be_symbol(expr))
        variable = body.initialised_by(expr);
    if (is_supported_assignment(stmt) && may_be_symbol(cast<BinaryOperator>(stmt)->getRHS())) {
        const Expr *target = stored_by(stmt);

        if (body.private_variable(target))
            variable = variable_of(target);
        else if (in_memory_too && can_defer_store(target))
            places.insert(place_of(target));
    }
    if (variable && !cell(variable) && can_live_in_cell(variable))
        variables.push_back(variable);
}

bool Symbols::fits_in_cell(QualType type) const
{
    return type->isIntegerType() && !type->isBooleanType() && !type->isBitIntType() &&
           !type.isVolatileQualified() && width_of(type, body) <= 64;
}

bool Symbols::is_supported_assignment(const Stmt *stmt) const
{
    const auto *binary = dyn_cast<BinaryOperator>(stmt);

    return binary && binary->isAssignmentOp() && fits_in_cell(binary->getLHS()->getType()) &&
           fits_in_cell(binary->getRHS()->getType()) &&
           (binary->getOpcode() == BO_Assign ||
            expression_op(binary->getOpcode(), binary->getType()));
}

bool Symbols::can_live_in_cell(const VarDecl *variable) const
{
    return body.is_private(variable) && fits_in_cell(variable->getType()) &&
           !isa_and_nonnull<InitListExpr>(variable->getInit()) &&
           llvm::all_of(body.assignments(variable),
                        [&](const Stmt *stmt) { return is_supported_assignment(stmt); });
}

bool Symbols::can_defer_store(const Expr *lvalue) const
{
    return !body.private_variable(lvalue) && fits_in_cell(lvalue->getType()) &&
           has_address(lvalue) && place_of(lvalue);
}

std::optional<unsigned> Symbols::cell(const VarDecl *variable) const
{
    auto found = llvm::find(variables, variable);

    return found == variables.end() ? std::nullopt
                                    : std::optional<unsigned>(found - variables.begin());
}

bool Symbols::may_hold_symbol(const Expr *lvalue) const
{
    return cell(variable_of(lvalue)) || (can_defer_store(lvalue) && places.count(place_of(lvalue)));
}

bool Symbols::is_symbolic_assignment(const Stmt *stmt) const
{
    return is_supported_assignment(stmt) && may_hold_symbol(stored_by(stmt));
}

bool Symbols::may_be_symbol(const Expr *expr) const
{
    expr = expr->IgnoreParens();
    if (!fits_in_cell(expr->getType()))
        return false;
    if (const auto *conversion = dyn_cast<CastExpr>(expr))
        return accessed_by(expr) ? may_hold_symbol(conversion->getSubExpr())
                                 : may_be_symbol(conversion->getSubExpr());
    if (const auto *unary = dyn_cast<UnaryOperator>(expr))
        return llvm::is_contained({UO_Not, UO_Minus, UO_Plus}, unary->getOpcode()) &&
               may_be_symbol(unary->getSubExpr());
    if (const auto *binary = dyn_cast<BinaryOperator>(expr))
        return !binary->isAssignmentOp() && expression_op(binary->getOpcode(), binary->getType()) &&
               fits_in_cell(binary->getRHS()->getType()) &&
               (may_be_symbol(binary->getLHS()) || may_be_symbol(binary->getRHS()));
    return program.effect(expr) == Effect::read && !polled.count(expr);
}

} // namespace cody
