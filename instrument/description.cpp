#include "instrument/description.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <sys/stat.h>

namespace cody
{

constexpr int max_use_depth = 8;

[[noreturn]] static void fail(const Line &line, const std::string &why)
{
    throw std::runtime_error(line.place + ": " + why);
}

std::string read_file(const std::string &path)
{
    std::ifstream in(path, std::ios::binary);
    std::ostringstream text;
    struct stat status = {};

    if (!in || stat(path.c_str(), &status))
        throw std::runtime_error("cannot read " + path + ": " + std::strerror(errno));
    if (S_ISDIR(status.st_mode))
        throw std::runtime_error("cannot read " + path + ": it is a folder");
    text << in.rdbuf();
    return text.str();
}

static std::vector<std::string> split(const std::string &text, const std::string &signs)
{
    std::string spaced;
    std::vector<std::string> words;

    for (char letter : text)
        spaced += signs.find(letter) == std::string::npos ? std::string{letter}
                                                          : std::string{' ', letter, ' '};
    std::istringstream in(spaced);
    for (std::string word; in >> word;)
        words.push_back(word);
    return words;
}

std::vector<Line> read_lines(const std::string &path)
{
    const std::string byte_order_mark = "\xef\xbb\xbf";
    std::string text = read_file(path);
    std::istringstream in(text.substr(text.rfind(byte_order_mark, 0) ? 0 : byte_order_mark.size()));
    std::vector<Line> lines;

    for (int number = 1; std::getline(in, text); number++) {
        text = text.substr(0, text.find('#'));
        /* A slash divides in a prototype, and is part of a path anywhere else. */
        auto words = split(text, text.find('(') == std::string::npos ? "" : "(),*/");
        if (!words.empty())
            lines.push_back({path + ":" + std::to_string(number), words});
    }
    return lines;
}

static const std::string &name_at(const Line &line, size_t index)
{
    auto in_name = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };

    if (index >= line.words.size())
        fail(line, "a function's name is missing");
    const std::string &word = line.words[index];
    if (!std::all_of(word.begin(), word.end(), in_name) || std::isdigit(word[0]))
        fail(line, "'" + word + "' is not a C name");
    return word;
}

static uint64_t factor(const Line &line, const std::string &word)
{
    if (word.size() > 9 || word.find_first_not_of("0123456789") != std::string::npos ||
        !std::stoul(word))
        fail(line, "'" + word + "' is not a number from 1 to 999999999");
    return std::stoul(word);
}

/* Parses `ROLE NAME(PARAMETER, ...)`. */
static Rule parse_prototype(const Line &line, Role role, const std::string &example)
{
    const auto &words = line.words;
    const std::string form = "expected the form '" + words[0] + " " + example + "'";
    Rule rule{role, 0};
    std::map<std::string, int *> slots = {
        {"address", &rule.address}, {"value", &rule.value}, {"time", &rule.time}};

    if (words.size() < 5 || words[2] != "(" || words.back() != ")")
        fail(line, form);
    for (size_t at = 3; at < words.size(); at += 2, rule.parameter_count++) {
        if (slots.count(words[at]) && *slots[words[at]] < 0)
            *slots[words[at]] = rule.parameter_count;
        else if (words[at] != "_")
            fail(line, form);
        if (words[at] == "time" && (words[at + 1] == "*" || words[at + 1] == "/")) {
            (words[at + 1] == "*" ? rule.multiplier : rule.divisor) = factor(line, words[at + 2]);
            at += 2;
        }
        if (words[at + 1] != (at + 2 == words.size() ? ")" : ","))
            fail(line, form);
    }
    for (const auto &[name, index] : slots)
        if ((*index >= 0) != (example.find(name) != std::string::npos))
            fail(line, form);
    if (role == Role::clock)
        rule.parameter_count = -1; /* its `time` is the result */
    return rule;
}

static void add_rules(Description &description, const Line &line)
{
    struct Keyword {
        Role role;
        const char *example; /* if it takes a prototype and not a list of names */
    };
    static const std::map<std::string, Keyword> keywords = {
        {"read", {Role::read, "NAME(address)"}},
        {"write", {Role::write, "NAME(value, address)"}},
        {"delay", {Role::delay, "NAME(time * 1000)"}},
        {"clock", {Role::clock, "NAME(time / 1000)"}},
        {"deadline", {Role::deadline, "NAME(_, time)"}},
        {"refuse", {Role::refuse, nullptr}},
        {"externalises", {Role::externalises, nullptr}},
        {"inert", {Role::inert, nullptr}},
    };
    auto found = keywords.find(line.words[0]);

    if (found == keywords.end())
        fail(line, "unknown keyword '" + line.words[0] + "'; docs/instrumenting.md lists them");
    auto [role, example] = found->second;
    Rule rule = example ? parse_prototype(line, role, example) : Rule{role};
    for (size_t at = 1; at == 1 || (!example && at < line.words.size()); at++)
        if (!description.rules.emplace(name_at(line, at), rule).second)
            fail(line, line.words[at] + " is described twice");
}

static const std::string &sole_operand(const Line &line)
{
    if (line.words.size() != 2)
        fail(line, "'" + line.words[0] + "' takes one word");
    return line.words[1];
}

void Description::add_file(const std::string &path, int depth)
{
    std::vector<Line> lines = read_lines(path);

    if (lines.empty() || lines[0].words != std::vector<std::string>{"version", "1"})
        throw std::runtime_error(path + ": this program reads descriptions that begin 'version 1'");
    lines.erase(lines.begin());
    for (const Line &line : lines) {
        const std::string &keyword = line.words[0];

        if (keyword == "use") {
            const std::string &name = sole_operand(line);

            if (depth == max_use_depth)
                fail(line, "descriptions use each other in a circle");
            add_file(name[0] == '/' ? name : path.substr(0, path.rfind('/') + 1) + name, depth + 1);
        } else if (keyword == "include") {
            includes.push_back(sole_operand(line));
        } else if (keyword == "externalises-asm") {
            externalising_asm.push_back(sole_operand(line));
        } else if (keyword == "redirect") {
            if (line.words.size() != 3)
                fail(line, "expected the form 'redirect FROM TO'");
            if (!redirects.emplace(name_at(line, 1), name_at(line, 2)).second)
                fail(line, line.words[1] + " is redirected twice");
        } else {
            add_rules(*this, line);
        }
    }
}

void Description::add_hot_list(const std::string &path)
{
    for (const Line &line : read_lines(path)) {
        if (line.words.size() > 1)
            fail(line, "expected one function's name a line");
        hot.insert(name_at(line, 0));
    }
}

} // namespace cody
