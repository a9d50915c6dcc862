#include "instrument/syntax.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>

namespace cody
{

bool is_constant_query(const Stmt *stmt)
{
    const auto *call = dyn_cast<CallExpr>(stmt);

    return call && call->getBuiltinCallee() == Builtin::BI__builtin_constant_p;
}

const Expr *hinted_by(const Stmt *stmt)
{
    const auto *call = dyn_cast<CallExpr>(stmt);

    return call && call->getBuiltinCallee() == Builtin::BI__builtin_expect ? call->getArg(0)
                                                                           : nullptr;
}

/* Nested lists are flattened: Clang makes up some that have no text of their own. */
static void add_parts(const Stmt *stmt, std::vector<const Stmt *> &found)
{
    for (const Stmt *child : stmt->children()) {
        if (!child || isa<ImplicitValueInitExpr, NoInitExpr>(child) ||
            llvm::is_contained(llvm::ArrayRef(found).take_back(), child))
            continue;
        if (isa<InitListExpr>(stmt) && isa<InitListExpr>(child))
            add_parts(child, found);
        else
            found.push_back(child);
    }
}

std::vector<const Stmt *> parts(const Stmt *stmt)
{
    std::vector<const Stmt *> found;

    if (isa<UnaryExprOrTypeTraitExpr>(stmt) || is_constant_query(stmt))
        return {};
    if (const auto *choice = dyn_cast<ChooseExpr>(stmt))
        return {choice->getChosenSubExpr()};
    if (const auto *generic = dyn_cast<GenericSelectionExpr>(stmt))
        return {generic->getResultExpr()};
    if (const auto *either = dyn_cast<BinaryConditionalOperator>(stmt))
        return {either->getCommon(), either->getFalseExpr()};
    if (const auto *label = dyn_cast<SwitchCase>(stmt))
        return {label->getSubStmt()};
    add_parts(stmt, found);
    if (isa<InitListExpr, AtomicExpr>(stmt))
        llvm::stable_sort(found, [](const Stmt *one, const Stmt *other) {
            return one->getBeginLoc() < other->getBeginLoc();
        });
    return found;
}

void walk(const Stmt *root, const std::function<void(const Stmt *)> &visit)
{
    visit(root);
    for (const Stmt *part : parts(root))
        walk(part, visit);
}

bool any_within(const Stmt *root, const Predicate &matches)
{
    return matches(root) ||
           llvm::any_of(parts(root), [&](const Stmt *part) { return any_within(part, matches); });
}

/* The text is preprocessed and so all in one buffer, where locations are in order. */
bool encloses(const Stmt *outer, const Stmt *inner)
{
    return outer && outer->getSourceRange().fullyContains(inner->getSourceRange());
}

const VarDecl *variable_of(const Stmt *stmt)
{
    const auto *expr = dyn_cast_or_null<Expr>(stmt);
    const auto *reference = expr ? dyn_cast<DeclRefExpr>(expr->IgnoreParens()) : nullptr;

    return reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
}

const Expr *stored_by(const Stmt *stmt)
{
    if (const auto *binary = dyn_cast<BinaryOperator>(stmt); binary && binary->isAssignmentOp())
        return binary->getLHS();
    if (const auto *unary = dyn_cast<UnaryOperator>(stmt); unary && unary->isIncrementDecrementOp())
        return unary->getSubExpr();
    return nullptr;
}

const Expr *accessed_by(const Stmt *stmt)
{
    const auto *cast = dyn_cast<CastExpr>(stmt);

    return cast && cast->getCastKind() == CK_LValueToRValue ? cast->getSubExpr() : stored_by(stmt);
}

const ValueDecl *place_of(const Expr *lvalue)
{
    const Expr *expr = lvalue->IgnoreParenCasts();

    if (const auto *member = dyn_cast<MemberExpr>(expr))
        return member->getMemberDecl();
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(expr))
        return place_of(element->getBase());
    if (const auto *unary = dyn_cast<UnaryOperator>(expr))
        return place_of(unary->getSubExpr());
    if (const auto *sum = dyn_cast<BinaryOperator>(expr))
        return place_of(sum->getRHS()->getType()->isPointerType() ? sum->getRHS() : sum->getLHS());
    return variable_of(expr);
}

bool has_cleanup(const VarDecl *variable)
{
    return variable->hasAttr<CleanupAttr>();
}

unsigned width_of(QualType type, const Body &body)
{
    return body.context.getTypeSize(type);
}

Body::Body(const FunctionDecl *decl)
    : decl(decl), root(decl->getBody()), context(decl->getASTContext())
{
    walk(root, [&](const Stmt *stmt) {
        for (const Stmt *part : parts(stmt))
            parents[part] = stmt;
        if (const VarDecl *variable = variable_of(stored_by(stmt)))
            assigned.emplace(variable, stmt);
        if (isa<DeclRefExpr>(stmt) && variable_of(accessed_by(user(stmt))) != variable_of(stmt))
            addressed.insert(variable_of(stmt));
    });
}

const Stmt *Body::parent(const Stmt *stmt) const
{
    auto found = parents.find(stmt);

    return found == parents.end() ? nullptr : found->second;
}

const Stmt *Body::user(const Stmt *stmt) const
{
    do
        stmt = parent(stmt);
    while (isa_and_nonnull<ParenExpr>(stmt));
    return stmt;
}

static const Expr *condition_of(const Stmt *stmt)
{
    if (const auto *branch = dyn_cast<IfStmt>(stmt))
        return branch->getCond();
    if (const auto *loop = dyn_cast<WhileStmt>(stmt))
        return loop->getCond();
    if (const auto *loop = dyn_cast<DoStmt>(stmt))
        return loop->getCond();
    if (const auto *loop = dyn_cast<ForStmt>(stmt))
        return loop->getCond();
    if (const auto *choice = dyn_cast<ConditionalOperator>(stmt))
        return choice->getCond();
    return nullptr;
}

bool Body::is_discarded(const Expr *expr) const
{
    const Stmt *above = parent(expr);

    if (const auto *block = dyn_cast<CompoundStmt>(above)) {
        const auto *value = dyn_cast_or_null<StmtExpr>(parent(block));

        return !value || block->getStmtExprResult() != expr || is_discarded(value);
    }
    if (const auto *comma = dyn_cast<BinaryOperator>(above); comma && comma->isCommaOp())
        return comma->getLHS() == expr || is_discarded(comma);
    if (const auto *cast = dyn_cast<CastExpr>(above))
        return cast->getCastKind() == CK_ToVoid;
    if (const auto *parentheses = dyn_cast<ParenExpr>(above))
        return is_discarded(parentheses);
    if (isa<LabelStmt>(above))
        return !isa_and_nonnull<StmtExpr>(parent(parent(above)));
    return isa<IfStmt, WhileStmt, DoStmt, ForStmt, SwitchCase>(above) &&
           condition_of(above) != expr;
}

bool Body::is_condition(const Expr *expr) const
{
    const Stmt *above = parent(expr);

    if (const auto *unary = dyn_cast<UnaryOperator>(above))
        return unary->getOpcode() == UO_LNot;
    if (const auto *binary = dyn_cast<BinaryOperator>(above))
        return binary->isLogicalOp();
    if (const auto *cast = dyn_cast<CastExpr>(above))
        return cast->getCastKind() == CK_IntegralToBoolean;
    return condition_of(above) == expr;
}

bool Body::is_loop(const Stmt *stmt) const
{
    return isa<WhileStmt, DoStmt, ForStmt>(stmt) &&
           (!condition_of(stmt) || fold(condition_of(stmt)) != 0);
}

bool Body::is_private(const VarDecl *variable) const
{
    return variable && variable->hasLocalStorage() && variable->getType()->isScalarType() &&
           !variable->getType().isVolatileQualified() && !variable->hasAttr<AsmLabelAttr>() &&
           !has_cleanup(variable) && !addressed.count(variable);
}

const VarDecl *Body::private_variable(const Stmt *stmt) const
{
    return is_private(variable_of(stmt)) ? variable_of(stmt) : nullptr;
}

const VarDecl *Body::defined_by(const Stmt *stmt) const
{
    /* The control flow graph splits a declaration of several variables. */
    if (const auto *declaration = dyn_cast<DeclStmt>(stmt)) {
        const auto *variable = dyn_cast<VarDecl>(*declaration->decl_begin());

        return is_private(variable) ? variable : nullptr;
    }
    return private_variable(stored_by(stmt));
}

bool Body::stores_to_memory(const Stmt *stmt) const
{
    return stored_by(stmt) && !defined_by(stmt);
}

const VarDecl *Body::initialised_by(const Expr *expr) const
{
    if (const auto *declaration = dyn_cast<DeclStmt>(parent(expr)))
        for (const Decl *one : declaration->decls())
            if (const auto *variable = dyn_cast<VarDecl>(one);
                variable && variable->getInit() == expr)
                return variable;
    return nullptr;
}

std::vector<const Stmt *> Body::assignments(const VarDecl *variable) const
{
    std::vector<const Stmt *> found;

    for (const auto &entry : llvm::make_range(assigned.equal_range(variable)))
        found.push_back(entry.second);
    return found;
}

static std::optional<int64_t> fold_binary(BinaryOperatorKind op, int64_t left, int64_t right)
{
    constexpr int64_t small = int64_t{1} << 31; /* so that nothing here overflows */

    if (op == BO_LAnd)
        return left && right;
    if (left < 0 || right < 0 || left >= small || right >= small)
        return {};
    switch (op) {
    case BO_Add:
        return left + right;
    case BO_Mul:
        return left * right;
    case BO_Div:
        return right ? std::optional(left / right) : std::nullopt;
    case BO_Shr:
        return left >> std::min<int64_t>(right, 31);
    default:
        return {};
    }
}

std::optional<int64_t> Body::fold(const Expr *expr) const
{
    Expr::EvalResult result;
    std::optional<int64_t> value;

    if (!expr->getType()->isIntegerType() || width_of(expr->getType(), *this) > 64)
        return {};
    if (is_constant_query(expr))
        return fold(cast<CallExpr>(expr)->getArg(0)) ? std::optional<int64_t>(1) : std::nullopt;
    if (expr->EvaluateAsInt(result, context))
        return result.Val.getInt().getExtValue();
    expr = expr->IgnoreParens();
    if (const auto *cast = dyn_cast<CastExpr>(expr)) {
        value = fold(cast->getSubExpr());
    } else if (const auto *binary = dyn_cast<BinaryOperator>(expr)) {
        auto left = fold(binary->getLHS()), right = fold(binary->getRHS());

        value = left && right ? fold_binary(binary->getOpcode(), *left, *right) : std::nullopt;
    } else if (const VarDecl *variable = private_variable(expr)) {
        const Expr *initial = variable->getInit();

        if (initial && !assigned.count(variable) && !encloses(initial, expr))
            value = fold(initial);
    }
    /* Only values that no conversion on the way can have changed. */
    unsigned bits = context.getIntWidth(expr->getType()) - expr->getType()->isSignedIntegerType();
    return value && *value >= 0 && llvm::isUIntN(bits, *value) ? value : std::nullopt;
}

bool Body::same(const Expr *one, const Expr *other) const
{
    llvm::FoldingSetNodeID first, second;

    if (auto value = fold(one))
        return value == fold(other);
    one->IgnoreParens()->Profile(first, context, true);
    other->IgnoreParens()->Profile(second, context, true);
    return first == second;
}

} // namespace cody
