#include "instrument/rewrite.h"

namespace cody
{

using std::string;

string before_statement(const string &expr)
{
    return "if (" + expr + ", 0) {} else ";
}

/* The name that replaces a function's or a global variable's, or null. */
static const string *redirect(const Program &program, const Decl *decl)
{
    const auto *variable = dyn_cast<VarDecl>(decl);

    if (!isa<FunctionDecl>(decl) && !(variable && variable->isFileVarDecl()))
        return nullptr;
    auto found = program.description.redirects.find(cast<NamedDecl>(decl)->getName());
    return found == program.description.redirects.end() ? nullptr : &found->second;
}

static const string *redirect(const Program &program, const Stmt *stmt)
{
    return isa<DeclRefExpr>(stmt) ? redirect(program, cast<DeclRefExpr>(stmt)->getDecl()) : nullptr;
}

string Copier::text(const Stmt *stmt)
{
    size_t at = unit.begin(stmt->getBeginLoc());
    string copy;

    if (const string *name = redirect(program, stmt)) {
        report.redirected.insert(old_text(stmt));
        return *name;
    }
    for (const Stmt *part : parts(stmt)) {
        copy += unit.text.substr(at, unit.begin(part->getBeginLoc()) - at);
        copy += part_text(part);
        at = unit.end(part->getEndLoc());
    }
    return copy + unit.text.substr(at, unit.end(stmt->getEndLoc()) - at);
}

string Copier::old_text(const Stmt *stmt) const
{
    size_t at = unit.begin(stmt->getBeginLoc());

    return unit.text.substr(at, unit.end(stmt->getEndLoc()) - at);
}

namespace
{

/* For a function of the driver's that reaches no register, but may show what another has read. */
class Announcer : public Copier
{
public:
    using Copier::Copier;

    string text(const Stmt *stmt) override
    {
        if (program.effect(stmt) != Effect::externalises)
            return Copier::text(stmt);
        return isa<Expr>(stmt) ? "(cody_externalise(), " + Copier::text(stmt) + ")"
                               : before_statement("cody_externalise()") + Copier::text(stmt);
    }
};

} // namespace

static const Stmt *code_of(const Decl *decl)
{
    if (const auto *function = dyn_cast<FunctionDecl>(decl))
        return function->doesThisDeclarationHaveABody() ? function->getBody() : nullptr;
    return isa<VarDecl>(decl) ? cast<VarDecl>(decl)->getInit() : nullptr;
}

/* Returns nothing if the code stays as it is. */
static std::optional<string> new_code(const Program &program, const Unit &unit, const Decl *decl,
                                      Report &report)
{
    const Stmt *code = code_of(decl);
    const Function *own =
        isa<FunctionDecl>(decl) ? program.function(cast<FunctionDecl>(decl)) : nullptr;

    if (own && own->body.root == code)
        return own->reaches_device ? rewrite_function(program, *own, report)
                                   : Announcer(program, unit, report).text(code);
    if (program.description.redirects.empty() ||
        !any_within(code, [&](const Stmt *stmt) { return redirect(program, stmt); }))
        return {};
    return Copier(program, unit, report).text(code);
}

string rewrite(const Program &program, const Unit &unit, Report &report)
{
    /* Warnings are about the source, where macros explain what now looks odd. */
    string text = "#pragma clang diagnostic ignored \"-Weverything\"\n";
    size_t at = 0;
    auto replace = [&](size_t begin, size_t end, const string &by) {
        text += unit.text.substr(at, begin - at) + by;
        at = end;
    };

    for (const Decl *decl : unit.top()->decls()) {

        const Stmt *code = code_of(decl);

        if (auto changed = code ? new_code(program, unit, decl, report) : std::nullopt)
            replace(unit.begin(code->getBeginLoc()), unit.end(code->getEndLoc()), *changed);
        /* What a name is redirected to is declared with it, and has its type. */
        if (const string *to = decl->isImplicit() ? nullptr : redirect(program, decl)) {
            size_t end = unit.end(decl->getEndLoc());

            if (!code || isa<VarDecl>(decl))
                end = unit.text.find(';', end) + 1;
            replace(end, end,
                    " extern __typeof__(" + cast<NamedDecl>(decl)->getNameAsString() + ") " + *to +
                        ";");
        }
    }
    return text + unit.text.substr(at);
}

} // namespace cody
