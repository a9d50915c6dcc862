/* The whole driver: its functions, and what each call in them means for deferral. */
#ifndef CODY_INSTRUMENT_PROGRAM_H
#define CODY_INSTRUMENT_PROGRAM_H

#include "instrument/description.h"
#include "instrument/load.h"
#include "instrument/syntax.h"

#include <list>

namespace cody
{

/* What a statement does by itself, apart from its parts. The first four need no commit. */
enum class Effect {
    none,    /* no call; or a builtin that only computes */
    pure,    /* may read memory or a clock */
    barrier, /* the compiler's only */
    inert,   /* may write memory too */
    outside, /* anything that is not known to be harmless: locks, waits, function pointers */
    externalises,
    read,
    write,
    delay,
    driver, /* calls a function of the driver's that reaches the device */
};

/* A function that is defined in the folder of one of the database's files, or below it. */
struct Function {
    Function(const Unit &unit, const FunctionDecl *decl)
        : unit(unit), body(decl), name(decl->getNameAsString())
    {
    }

    const Unit &unit;
    Body body;
    std::string name;
    bool reaches_device = false; /* it or a function that it calls has an access or a delay */
    bool hot = false;            /* it is listed, or calls a hot function */
    bool returns_result = false; /* its value depends on a read; see mark_results() */
};

class Program
{
public:
    Program(const Description &description, std::vector<Unit> units);

    bool is_in_driver(const Unit &unit, const Decl *decl) const;
    const Function *function(const FunctionDecl *decl) const;
    const Function *callee(const Stmt *stmt) const;
    const Rule *rule(const NamedDecl *decl) const;
    /* The rule for what the statement calls, if it is a call and the rule has this role. */
    const Rule *rule(const Stmt *stmt, Role role) const;
    Effect effect(const Stmt *stmt) const;
    /* Of a read or a write. */
    const Expr *address(const CallExpr *access) const;

    const Description &description;
    const std::vector<Unit> units;
    std::list<Function> functions;

private:
    void add_functions(const Unit &unit);
    void spread_to_callers(bool Function::*property);
    Effect effect_of_calling(const FunctionDecl *decl) const;
    Effect effect_of_body(const FunctionDecl *definition) const;

    std::map<const FunctionDecl *, const Function *> by_declaration;
    std::map<std::string, const Function *> by_external_name;
    mutable std::map<const FunctionDecl *, Effect> effects;
};

} // namespace cody

#endif
