#include "instrument/profile.h"

#include <llvm/ADT/StringExtras.h>
#include <stdexcept>

namespace cody
{

/* The function at each FILE:LINE where one may have an action. */
static std::map<std::string, std::string, std::less<>> functions_by_place(const Program &program)
{
    std::map<std::string, std::string, std::less<>> names;

    for (const Function &function : program.functions) {
        Place place = function.unit.place(function.body.root->getBeginLoc());
        unsigned last = function.unit.place(function.body.root->getEndLoc()).line;

        for (; function.reaches_device && place.line <= last; place.line++)
            names[place.text()] = function.name;
    }
    return names;
}

std::string hot_list(const Program &program, const std::string &trace_path)
{
    auto names = functions_by_place(program);
    std::string trace = read_file(trace_path);
    std::map<std::string, unsigned> counts;

    for (llvm::StringRef rest = trace; !rest.empty();) {
        auto [word, tail] = llvm::getToken(rest, " \t\r\n/,()[]\"");

        if (auto found = names.find(word.rtrim(':')); found != names.end())
            counts[found->second]++;
        rest = tail;
    }
    if (counts.empty())
        throw std::runtime_error(trace_path + " names no FILE:LINE of this driver's accesses");

    std::vector<std::pair<std::string, unsigned>> ranking(counts.begin(), counts.end());
    std::string text = "# Made by cody-instrument --profile, with each function's actions in the "
                       "trace.\n# docs/instrumenting.md has the commands.\n";
    llvm::stable_sort(ranking, [](auto &one, auto &other) { return one.second > other.second; });
    for (const auto &[name, count] : ranking)
        text += name + " # " + std::to_string(count) + "\n";
    return text;
}

} // namespace cody
