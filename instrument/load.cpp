#include "instrument/load.h"

#include "instrument/description.h"

#include <clang/Frontend/ASTUnit.h>
#include <clang/Lex/Lexer.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <clang/Tooling/Tooling.h>
#include <filesystem>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <stdexcept>

namespace cody
{

using namespace clang;
using Words = std::vector<std::string>;

static std::string absolute(llvm::StringRef directory, llvm::StringRef name)
{
    llvm::SmallString<256> path(name);

    llvm::sys::fs::make_absolute(directory, path);
    llvm::sys::path::remove_dots(path, true);
    return path.str().str();
}

const TranslationUnitDecl *Unit::top() const
{
    return tree->getASTContext().getTranslationUnitDecl();
}

Place Unit::place(SourceLocation location) const
{
    PresumedLoc presumed = tree->getSourceManager().getPresumedLoc(location);

    return {absolute(directory, presumed.getFilename()), presumed.getLine()};
}

size_t Unit::begin(SourceLocation token) const
{
    return tree->getSourceManager().getFileOffset(token);
}

size_t Unit::end(SourceLocation token) const
{
    return begin(token) +
           Lexer::MeasureTokenLength(token, tree->getSourceManager(), tree->getLangOpts());
}

/* The command's options, without its compiler, its input and anything that writes a file. */
static Words options_of(const tooling::CompileCommand &command)
{
    Words words = tooling::getClangStripOutputAdjuster()(command.CommandLine, "");
    std::string input = absolute(command.Directory, command.Filename);
    Words options;

    words = tooling::getClangStripDependencyFileAdjuster()(words, "");
    for (const std::string &word : llvm::drop_begin(words))
        if (word != "-c" && word != "--" && word.rfind("-Wp,-M", 0) &&
            absolute(command.Directory, word) != input)
            options.push_back(word);
    options.insert(options.end(), {"-w", "-Qunused-arguments"});
    return options;
}

static std::string preprocess(const Unit &unit, const Words &options, const Words &includes)
{
    llvm::SmallString<256> output;
    std::vector<llvm::StringRef> words = {CODY_CLANG};

    if (auto error = llvm::sys::fs::createTemporaryFile("cody-instrument", "i", output))
        throw std::runtime_error("cannot make a temporary file: " + error.message());
    llvm::FileRemover remover(output);
    output = absolute(std::filesystem::current_path().string(), output);
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), {"-working-directory", unit.directory, "-I", CODY_HOOKS_ROOT,
                               "-include", "speculation/hooks.h"});
    for (const std::string &header : includes)
        words.insert(words.end(), {"-include", header});
    words.insert(words.end(), {"-E", "-o", output, unit.path});
    if (llvm::sys::ExecuteAndWait(CODY_CLANG, words))
        throw std::runtime_error(CODY_CLANG " cannot preprocess " + unit.path);
    return read_file(output.str().str());
}

static Unit load_unit(const tooling::CompileCommand &command, const Words &includes)
{
    Unit unit;
    Words options = options_of(command);

    unit.path = absolute(command.Directory, command.Filename);
    unit.directory = command.Directory;
    unit.text = preprocess(unit, options, includes);
    options.insert(options.end(), {"-x", "cpp-output", "-Xclang", "-undef"});
    unit.tree = tooling::buildASTFromCodeWithArgs(unit.text, options, "unit.i");
    if (!unit.tree || unit.tree->getDiagnostics().hasErrorOccurred())
        throw std::runtime_error(unit.path + " does not compile");
    return unit;
}

std::vector<Unit> load_units(const std::string &database, const Words &includes)
{
    std::string error;
    std::vector<Unit> units;
    auto commands = tooling::JSONCompilationDatabase::loadFromBuffer(
        read_file(database), error, tooling::JSONCommandLineSyntax::Gnu);

    if (!commands)
        throw std::runtime_error(database + " is not a compilation database: " + error);
    for (const tooling::CompileCommand &command : commands->getAllCompileCommands())
        units.push_back(load_unit(command, includes));
    if (units.empty())
        throw std::runtime_error(database + " lists no file");
    return units;
}

} // namespace cody
