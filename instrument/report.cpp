#include "instrument/report.h"

#include <algorithm>
#include <stdexcept>

namespace cody
{

constexpr unsigned file_bits = 8;
constexpr unsigned line_bits = 24;

Report::Report(const std::vector<Unit> &units)
{
    for (const Unit &unit : units) {
        size_t known = files.size();

        site({unit.path, 0});
        if (files.size() == known)
            throw std::runtime_error("the database lists " + unit.path + " twice");
    }
}

uint32_t Report::site(const Place &place)
{
    auto found = std::find_if(files.begin(), files.end(),
                              [&](const Place &file) { return file.file() == place.file(); });

    if (found == files.end())
        found = files.insert(found, place);
    if (found->path != place.path)
        throw std::runtime_error(place.path + " and " + found->path +
                                 " have the same name; rename one");
    if (files.size() >> file_bits || place.line >> line_bits)
        throw std::runtime_error(place.text() + ": a site can name 255 files of 16777215 lines");
    return place.line << file_bits | (found - files.begin() + 1);
}

void Report::add(const Place &place, const std::string &function, const std::string &outcome,
                 const std::string &detail)
{
    counts[outcome]++;
    entries.emplace(std::pair(place.file(), place.line),
                    place.text() + ": " + function + ": " + outcome + detail + "\n");
}

std::string Report::text() const
{
    std::string all;

    for (const auto &[outcome, count] : counts)
        all += outcome + ": " + std::to_string(count) + "\n";
    all += "\n";
    for (const auto &entry : entries)
        all += entry.second;
    return all;
}

std::string Report::file_list() const
{
    std::string all;

    for (const Place &file : files)
        all += file.file() + "\n";
    return all;
}

} // namespace cody
