#include "instrument/program.h"

#include <clang/AST/Attr.h>

namespace cody
{

Program::Program(const Description &description, std::vector<Unit> all_units)
    : description(description), units(std::move(all_units))
{
    for (const Unit &unit : units)
        add_functions(unit);
    for (Function &function : functions) {
        function.reaches_device = any_within(function.body.root, [&](const Stmt *stmt) {
            return rule(stmt, Role::read) || rule(stmt, Role::write) || rule(stmt, Role::delay);
        });
    }
    spread_to_callers(&Function::reaches_device);
    for (Function &function : functions)
        function.hot = function.reaches_device && description.hot.count(function.name);
    /* A profile names only the functions that hold accesses, not those that lie between them. */
    spread_to_callers(&Function::hot);
}

bool Program::is_in_driver(const Unit &unit, const Decl *decl) const
{
    std::string path = unit.place(decl->getLocation()).path;

    return llvm::any_of(units, [&](const Unit &source) {
        return !path.rfind(source.path.substr(0, source.path.rfind('/') + 1), 0);
    });
}

void Program::add_functions(const Unit &unit)
{
    for (const Decl *top : unit.top()->decls()) {
        const auto *decl = dyn_cast<FunctionDecl>(top);

        if (!decl || !decl->doesThisDeclarationHaveABody() || !is_in_driver(unit, decl))
            continue;
        /* A described function is what the description says, whatever its body. */
        if (const Rule *described = rule(decl); described && described->role != Role::inert)
            continue;
        const Function &added = functions.emplace_back(unit, decl);
        by_declaration[decl->getCanonicalDecl()] = &added;
        if (decl->isExternallyVisible())
            by_external_name[added.name] = &added;
    }
}

void Program::spread_to_callers(bool Function::*property)
{
    auto calls_one = [&](const Stmt *stmt) { return callee(stmt) && callee(stmt)->*property; };

    for (bool changed = true; changed;) {
        changed = false;
        for (Function &function : functions)
            if (!(function.*property) && any_within(function.body.root, calls_one))
                changed = function.*property = true;
    }
}

const Function *Program::function(const FunctionDecl *decl) const
{
    if (auto found = by_declaration.find(decl->getCanonicalDecl()); found != by_declaration.end())
        return found->second;
    auto found = by_external_name.find(decl->getNameAsString());
    return decl->isExternallyVisible() && found != by_external_name.end() ? found->second : nullptr;
}

static const FunctionDecl *called_by(const Stmt *stmt)
{
    return isa<CallExpr>(stmt) ? cast<CallExpr>(stmt)->getDirectCallee() : nullptr;
}

const Function *Program::callee(const Stmt *stmt) const
{
    const FunctionDecl *decl = called_by(stmt);

    return decl && !description.redirects.count(decl->getName()) ? function(decl) : nullptr;
}

const Rule *Program::rule(const NamedDecl *decl) const
{
    if (!isa_and_nonnull<FunctionDecl>(decl))
        return nullptr;
    auto found = description.rules.find(decl->getName());
    return found == description.rules.end() ? nullptr : &found->second;
}

const Rule *Program::rule(const Stmt *stmt, Role role) const
{
    const Rule *found = rule(called_by(stmt));

    return found && found->role == role ? found : nullptr;
}

const Expr *Program::address(const CallExpr *access) const
{
    return access->getArg(rule(access->getDirectCallee())->address);
}

static bool takes_writable_memory(const FunctionDecl *decl)
{
    return llvm::any_of(decl->parameters(), [](const ParmVarDecl *parameter) {
        QualType type = parameter->getType();

        return type->isPointerType() && !type->getPointeeType().isConstQualified();
    });
}

static Effect effect_of_role(Role role, const FunctionDecl *decl)
{
    switch (role) {
    case Role::read:
        return Effect::read;
    case Role::write:
        return Effect::write;
    case Role::delay:
        return Effect::delay;
    case Role::externalises:
        return Effect::externalises;
    case Role::refuse:
        return Effect::outside;
    default:
        return takes_writable_memory(decl) ? Effect::inert : Effect::pure;
    }
}

Effect Program::effect_of_body(const FunctionDecl *definition) const
{
    Effect worst = Effect::pure;

    walk(definition->getBody(), [&](const Stmt *stmt) {
        const VarDecl *stored = variable_of(stored_by(stmt));

        worst = std::max(worst, std::min(effect(stmt), Effect::outside));
        if (stored_by(stmt) && !(stored && stored->hasLocalStorage()))
            worst = std::max(worst, Effect::inert);
    });
    return worst == Effect::barrier ? Effect::pure : worst;
}

Effect Program::effect_of_calling(const FunctionDecl *decl) const
{
    const Function *own = function(decl);
    const FunctionDecl *definition = own ? own->body.decl : decl->getDefinition();

    if (description.redirects.count(decl->getName()))
        return Effect::outside;
    if (own && own->reaches_device)
        return Effect::driver;
    if (const Rule *described = rule(decl))
        return effect_of_role(described->role, decl);
    if (decl->hasAttr<ErrorAttr>())
        return Effect::none; /* a compile-time assertion, which is never called */
    if (decl->getName().starts_with("__builtin_"))
        return decl->hasAttr<ConstAttr>() ? Effect::none : Effect::inert;
    return definition ? effect_of_body(definition) : Effect::outside;
}

static Effect effect_of_asm(const GCCAsmStmt *stmt, const Description &description)
{
    llvm::StringRef text = stmt->getAsmString()->getString();

    for (const std::string &sign : description.externalising_asm)
        if (text.contains(sign))
            return Effect::externalises;
    return text.trim().empty() && !stmt->getNumOutputs() ? Effect::barrier : Effect::outside;
}

static bool declares_cleanup(const Stmt *stmt)
{
    return isa<DeclStmt>(stmt) && llvm::any_of(cast<DeclStmt>(stmt)->decls(), [](const Decl *decl) {
               return isa<VarDecl>(decl) && has_cleanup(cast<VarDecl>(decl));
           });
}

Effect Program::effect(const Stmt *stmt) const
{
    if (const FunctionDecl *decl = called_by(stmt)) {
        /* While a function is being judged, a recursive call of it finds the safe answer. */
        auto [entry, is_new] = effects.emplace(decl, Effect::outside);

        if (is_new)
            entry->second = effect_of_calling(decl);
        return entry->second;
    }
    if (const auto *assembly = dyn_cast<GCCAsmStmt>(stmt))
        return effect_of_asm(assembly, description);
    /* Volatile memory is how code without locks talks to other threads. */
    if (accessed_by(stmt) && accessed_by(stmt)->getType().isVolatileQualified())
        return Effect::outside;
    return isa<CallExpr, AtomicExpr>(stmt) || declares_cleanup(stmt) ? Effect::outside
                                                                     : Effect::none;
}

} // namespace cody
