/*
 * Turns a compilation database into syntax trees.
 *
 * Each file is preprocessed first and the result is parsed. An access inside a macro is then
 * ordinary text that can be rewritten, and line markers still tell where it came from.
 */
#ifndef CODY_INSTRUMENT_LOAD_H
#define CODY_INSTRUMENT_LOAD_H

#include <clang/Basic/SourceLocation.h>
#include <memory>
#include <string>
#include <vector>

namespace clang
{
class ASTUnit;
class TranslationUnitDecl;
} // namespace clang

namespace cody
{

/* A line of the source as it was before preprocessing. */
struct Place {
    std::string path;
    unsigned line;

    std::string file() const
    {
        return path.substr(path.rfind('/') + 1);
    }
    std::string text() const
    {
        return file() + ":" + std::to_string(line);
    }
};

struct Unit {
    std::string path;
    std::string directory; /* in which it is compiled */
    std::string text;      /* preprocessed */
    std::shared_ptr<clang::ASTUnit> tree;

    const clang::TranslationUnitDecl *top() const;
    Place place(clang::SourceLocation location) const;
    /* Offsets into `text`: of the token's first character, and past its last. */
    size_t begin(clang::SourceLocation token) const;
    size_t end(clang::SourceLocation token) const;
};

/* Each file gets the hooks' header and `includes` before its first line. */
std::vector<Unit> load_units(const std::string &database, const std::vector<std::string> &includes);

} // namespace cody

#endif
