#include "instrument/refuse.h"

namespace cody
{
namespace
{

/* A name for a variable or field that is the same in every file; empty for none. */
std::string key_of(const ValueDecl *decl)
{
    const auto *variable = dyn_cast_or_null<VarDecl>(decl);

    if (!decl)
        return "";
    if (variable && !variable->isExternallyVisible())
        return std::to_string(reinterpret_cast<uintptr_t>(variable->getCanonicalDecl()));
    return decl->getQualifiedNameAsString();
}

/* The pointer through which an lvalue is reached; null for a variable, or a part of one. */
const Expr *pointer_to(const Expr *lvalue)
{
    const Expr *pointer = nullptr;

    lvalue = lvalue->IgnoreParens();
    if (const auto *member = dyn_cast<MemberExpr>(lvalue))
        return member->isArrow() ? member->getBase() : pointer_to(member->getBase());
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(lvalue))
        pointer = element->getBase();
    if (const auto *unary = dyn_cast<UnaryOperator>(lvalue);
        unary && unary->getOpcode() == UO_Deref)
        pointer = unary->getSubExpr();
    return pointer;
}

/* The variable, field or array that holds a pointer. */
std::string holder_of(const Expr *lvalue)
{
    lvalue = lvalue->IgnoreParens();
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(lvalue)) {
        const Expr *array = element->getBase()->IgnoreParenImpCasts();

        return array->getType()->isArrayType() ? holder_of(array) : "";
    }
    return isa<MemberExpr, DeclRefExpr>(lvalue) ? key_of(place_of(lvalue)) : "";
}

/* The holder of the pointer from which an address is computed. */
std::string base_of(const Expr *address)
{
    if (!address)
        return "";
    address = address->IgnoreParens();
    if (const auto *cast = dyn_cast<CastExpr>(address)) {
        const Expr *from = cast->getSubExpr();

        if (cast->getCastKind() == CK_LValueToRValue)
            return from->getType()->isPointerType() ? holder_of(from) : "";
        return base_of(cast->getCastKind() == CK_ArrayToPointerDecay ? pointer_to(from) : from);
    }
    if (const auto *sum = dyn_cast<BinaryOperator>(address); sum && sum->isAdditiveOp())
        return base_of(sum->getRHS()->getType()->isPointerType() ? sum->getRHS() : sum->getLHS());
    if (const auto *unary = dyn_cast<UnaryOperator>(address);
        unary && unary->getOpcode() == UO_AddrOf)
        return base_of(pointer_to(unary->getSubExpr()));
    return "";
}

class Checker
{
public:
    explicit Checker(const Program &program) : program(program)
    {
        for (const Function &function : program.functions)
            walk(function.body.root, [&](const Stmt *stmt) { note_pointers(function.body, stmt); });
        register_bases.erase("");
        for (size_t known = 0; known != register_bases.size();) {
            known = register_bases.size();
            for (const auto &[from, to] : copies)
                if (register_bases.count(from) && !to.empty())
                    register_bases.insert(to);
        }
    }

    void check(const Unit &unit, const Stmt *stmt, const Stmt *parent)
    {
        const auto *call = dyn_cast<CallExpr>(stmt);
        std::string why = problem(stmt, parent);

        if (!why.empty())
            messages.push_back(unit.place(stmt->getBeginLoc()).text() + ": " + why);
        for (const Stmt *part : parts(stmt)) {
            bool is_callee = call && call->getDirectCallee() && part == call->getCallee();

            check(unit, is_callee ? call->getCallee()->IgnoreParenImpCasts() : part, stmt);
        }
    }

    std::vector<std::string> messages;

private:
    static bool is_described(const CallExpr *call, const Rule *rule)
    {
        return rule->parameter_count < 0 || call->getNumArgs() == unsigned(rule->parameter_count);
    }

    void note_pointers(const Body &body, const Stmt *stmt)
    {
        const auto *expr = dyn_cast<Expr>(stmt);
        const auto *call = dyn_cast<CallExpr>(stmt);
        const auto *assignment = dyn_cast<BinaryOperator>(stmt);
        const Rule *rule = call ? program.rule(call->getDirectCallee()) : nullptr;
        auto same_pointer = [&](const std::string &one, const std::string &other) {
            copies.insert({{one, other}, {other, one}});
        };

        if (rule && rule->address >= 0 && is_described(call, rule))
            register_bases.insert(base_of(program.address(call)));
        if (const Function *callee = program.callee(stmt))
            for (auto [argument, parameter] :
                 llvm::zip(cast<CallExpr>(stmt)->arguments(), callee->body.decl->parameters()))
                copies.emplace(base_of(argument), key_of(parameter));
        if (assignment && assignment->getOpcode() == BO_Assign)
            same_pointer(base_of(assignment->getRHS()), holder_of(assignment->getLHS()));
        if (expr && body.initialised_by(expr))
            same_pointer(base_of(expr), key_of(body.initialised_by(expr)));
    }

    /* It is an accessor, or a function outside the driver that is built on one. */
    bool accesses(const ValueDecl *decl)
    {
        const auto *function = dyn_cast<FunctionDecl>(decl);

        if (!function || program.function(function) ||
            program.description.redirects.count(function->getName()))
            return false;
        if (const Rule *rule = program.rule(function))
            return rule->address >= 0 || rule->role == Role::refuse;
        auto [entry, is_new] = accessing.emplace(function, false);
        if (is_new && function->hasBody())
            entry->second = any_within(function->getBody(), [&](const Stmt *stmt) {
                return isa<DeclRefExpr>(stmt) && accesses(cast<DeclRefExpr>(stmt)->getDecl());
            });
        return entry->second;
    }

    std::string problem_with_call(const CallExpr *call)
    {
        const FunctionDecl *callee = call->getDirectCallee();
        const Rule *rule = program.rule(callee);
        std::string name = callee->getNameAsString();

        if (rule && !is_described(call, rule))
            return name + "() has other parameters than the description says";
        if (rule && rule->address >= 0) {
            QualType type =
                rule->value < 0 ? call->getType() : call->getArg(rule->value)->getType();

            return type->isSpecificBuiltinType(BuiltinType::UInt) ||
                           type->isSpecificBuiltinType(BuiltinType::Int)
                       ? ""
                       : name + "() is not a 32-bit access, and actions have no other width";
        }
        if (accesses(callee))
            return name + "() accesses registers in a way that the description does not cover";
        if (callee->getMemoryFunctionKind() &&
            llvm::any_of(call->arguments(),
                         [&](const Expr *one) { return register_bases.count(base_of(one)); }))
            return name + "() is given registers; use an accessor";
        return "";
    }

    std::string problem(const Stmt *stmt, const Stmt *parent)
    {
        const auto *call = dyn_cast<CallExpr>(stmt);
        const auto *reference = dyn_cast<DeclRefExpr>(stmt);

        if (call && call->getDirectCallee())
            return problem_with_call(call);
        if (reference && !isa_and_nonnull<CallExpr>(parent) && accesses(reference->getDecl()))
            return "the address of " + reference->getDecl()->getNameAsString() +
                   "() is taken, so its accesses cannot be found; call it directly";
        if (accessed_by(stmt) && register_bases.count(base_of(pointer_to(accessed_by(stmt)))))
            return "a register is accessed through a plain pointer; use an accessor";
        return "";
    }

    const Program &program;
    std::set<std::string> register_bases; /* holders of pointers to registers */
    std::set<std::pair<std::string, std::string>> copies;
    std::map<const FunctionDecl *, bool> accessing;
};

} // namespace

std::vector<std::string> find_refusals(const Program &program)
{
    Checker checker(program);

    for (const Function &function : program.functions)
        checker.check(function.unit, function.body.root, nullptr);
    for (const Unit &unit : program.units)
        for (const Decl *decl : unit.top()->decls())
            if (const auto *global = dyn_cast<VarDecl>(decl);
                global && global->getInit() && program.is_in_driver(unit, global))
                checker.check(unit, global->getInit(), nullptr);
    return checker.messages;
}

} // namespace cody
