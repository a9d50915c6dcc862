/*
 * What the user tells the pass: the driver's description and its hot functions.
 * docs/instrumenting.md has the formats. Bad input throws std::runtime_error, with the place.
 */
#ifndef CODY_INSTRUMENT_DESCRIPTION_H
#define CODY_INSTRUMENT_DESCRIPTION_H

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace cody
{

enum class Role {
    read,
    write,
    refuse,
    delay,
    clock,
    deadline,
    externalises,
    inert
};

/* A described function. Parameters count from 0; -1 is none. */
struct Rule {
    Role role = Role::inert;
    int parameter_count = -1; /* if the rule spells them out */
    int address = -1;
    int value = -1;
    int time = -1;
    uint64_t multiplier = 1; /* from the unit of `time` to microseconds */
    uint64_t divisor = 1;

    uint64_t microseconds(uint64_t amount) const
    {
        return (amount * multiplier + divisor - 1) / divisor;
    }
};

struct Description {
    std::map<std::string, Rule, std::less<>> rules;
    std::map<std::string, std::string, std::less<>> redirects;
    std::vector<std::string> includes;
    std::vector<std::string> externalising_asm;
    std::set<std::string> hot;

    void add_file(const std::string &path, int depth = 0);
    void add_hot_list(const std::string &path);
};

/* A line of a text file that is not blank or a comment. */
struct Line {
    std::string place;
    std::vector<std::string> words; /* names, numbers and paths; each of ( ) , * is a word too */
};

std::string read_file(const std::string &path);
std::vector<Line> read_lines(const std::string &path);

} // namespace cody

#endif
