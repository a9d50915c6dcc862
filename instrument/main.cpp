/* The cody-instrument command. docs/instrumenting.md is its manual. */
#include "instrument/flow.h"
#include "instrument/profile.h"
#include "instrument/refuse.h"
#include "instrument/rewrite.h"

#include <getopt.h>
#include <iostream>
#include <llvm/Support/FileSystem.h>
#include <stdexcept>

using namespace cody;

static const char usage[] =
    "usage: cody-instrument --database FILE --description FILE... [--hot FILE] --output FOLDER\n"
    "       cody-instrument --database FILE --description FILE... --profile TRACE\n"
    "\n"
    "Rewrites a driver so that its register accesses go through the deferral queue.\n"
    "\n"
    "  --database FILE     the driver's compile_commands.json\n"
    "  --description FILE  its accessors, delays and so on; may be given again\n"
    "  --hot FILE          the functions in which accesses are deferred\n"
    "  --output FOLDER     receives the sources, files.txt and report.txt\n"
    "  --profile TRACE     print the list of hot functions for a traced run instead\n";

struct Options {
    std::string database, hot, output, trace;
    std::vector<std::string> descriptions;
    bool help = false;
};

static bool parse_options(int argc, char **argv, Options &options)
{
    static const option known[] = {{"database", required_argument, nullptr, 'b'},
                                   {"description", required_argument, nullptr, 'd'},
                                   {"hot", required_argument, nullptr, 't'},
                                   {"output", required_argument, nullptr, 'o'},
                                   {"profile", required_argument, nullptr, 'p'},
                                   {"help", no_argument, nullptr, 'h'},
                                   {}};
    std::map<int, std::string *> values = {{'b', &options.database},
                                           {'t', &options.hot},
                                           {'o', &options.output},
                                           {'p', &options.trace}};

    for (int letter; (letter = getopt_long(argc, argv, "h", known, nullptr)) != -1;) {
        if (values.count(letter))
            *values[letter] = optarg;
        else if (letter == 'd')
            options.descriptions.emplace_back(optarg);
        else if (letter == 'h')
            options.help = true;
        else
            return false;
    }
    return options.help ||
           (optind == argc && !options.database.empty() && !options.descriptions.empty() &&
            options.output.empty() != options.trace.empty());
}

static void complain(const std::string &message)
{
    std::cerr << "cody-instrument: " << message << "\n";
}

static void write_files(const std::string &folder, const std::map<std::string, std::string> &files)
{
    if (auto error = llvm::sys::fs::create_directories(folder))
        throw std::runtime_error("cannot make " + folder + ": " + error.message());
    for (const auto &file : files) {
        /* This writes a temporary file and renames it. */
        auto error = llvm::writeToOutput(folder + "/" + file.first, [&](llvm::raw_ostream &out) {
            out << file.second;
            return llvm::Error::success();
        });

        if (error)
            throw std::runtime_error("cannot write " + llvm::toString(std::move(error)));
    }
}

static void instrument(Program &program, const std::string &folder)
{
    Report report(program.units);
    std::map<std::string, std::string> files;

    mark_results(program);
    for (const Unit &unit : program.units) {
        std::string name = Place{unit.path, 0}.file();

        if (llvm::sys::fs::equivalent(llvm::Twine(folder) + "/" + name, unit.path))
            throw std::runtime_error("the output would replace " + unit.path +
                                     "; choose another folder");
        files[name] = rewrite(program, unit, report);
    }
    for (const auto &redirect : program.description.redirects)
        if (!report.redirected.count(redirect.first))
            throw std::runtime_error("nothing refers to " + redirect.first +
                                     "; if it is a macro, redirect what it expands to");
    /* A stale list only costs round trips, and so must not stop a newer driver from building. */
    for (const std::string &name : program.description.hot)
        if (llvm::none_of(program.functions, [&](const Function &one) { return one.name == name; }))
            complain("warning: the hot list names " + name + ", which the driver does not have");
    files["files.txt"] = report.file_list();
    files["report.txt"] = report.text();
    write_files(folder, files);
}

static int run(const Options &options)
{
    Description description;

    for (const std::string &path : options.descriptions)
        description.add_file(path);
    if (!options.hot.empty())
        description.add_hot_list(options.hot);
    Program program(description, load_units(options.database, description.includes));
    std::vector<std::string> refusals = find_refusals(program);
    for (const std::string &refusal : refusals)
        complain(refusal);
    if (!refusals.empty())
        return 1;
    if (llvm::none_of(program.functions, [](const Function &one) { return one.reaches_device; }))
        throw std::runtime_error(options.descriptions[0] +
                                 " describes no accessor that the driver uses");
    if (options.trace.empty())
        instrument(program, options.output);
    else if (!(std::cout << hot_list(program, options.trace) << std::flush))
        throw std::runtime_error("cannot write to standard output");
    return 0;
}

int main(int argc, char **argv)
{
    try {
        Options options;
        bool understood = parse_options(argc, argv, options);

        if (understood && !options.help)
            return run(options);
        (understood ? std::cout : std::cerr) << usage;
        return understood ? 0 : 2;
    } catch (const std::exception &error) {
        complain(error.what());
        return 1;
    }
}
