/* Writes a file out again, with the calls of speculation/hooks.h in it. */
#ifndef CODY_INSTRUMENT_REWRITE_H
#define CODY_INSTRUMENT_REWRITE_H

#include "instrument/program.h"
#include "instrument/report.h"

namespace cody
{

std::string rewrite(const Program &program, const Unit &unit, Report &report);
/* The new body of a function that reaches the device. */
std::string rewrite_function(const Program &program, const Function &function, Report &report);

/* Puts an expression before a statement, without making two of it or taking a later `else`. */
std::string before_statement(const std::string &expr);

/*
 * The new text of a statement is its old text with the new text of its parts. By itself this
 * changes only the names that are redirected.
 */
class Copier
{
public:
    Copier(const Program &program, const Unit &unit, Report &report)
        : program(program), unit(unit), report(report)
    {
    }
    virtual ~Copier() = default;

    virtual std::string text(const Stmt *stmt);

protected:
    /* A part, with what its place in the whole adds to it. */
    virtual std::string part_text(const Stmt *part)
    {
        return text(part);
    }
    std::string old_text(const Stmt *stmt) const;

    const Program &program;
    const Unit &unit;
    Report &report;
};

} // namespace cody

#endif
