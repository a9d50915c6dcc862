/* What the pass did, and the numbers by which sites name their files. */
#ifndef CODY_INSTRUMENT_REPORT_H
#define CODY_INSTRUMENT_REPORT_H

#include "instrument/load.h"

#include <map>
#include <set>

namespace cody
{

class Report
{
public:
    /* Their files get the first numbers, in order. Headers get theirs when they are first used. */
    explicit Report(const std::vector<Unit> &units);

    /* As CODY_SITE() in proto/core/action.h. */
    uint32_t site(const Place &place);
    /* `outcome` is what the summary counts, such as "deferred read". */
    void add(const Place &place, const std::string &function, const std::string &outcome,
             const std::string &detail);

    std::string text() const;
    std::string file_list() const;

    std::set<std::string> redirected; /* the names that were found */

private:
    std::vector<Place> files;
    std::map<std::string, unsigned> counts;
    std::multimap<std::pair<std::string, unsigned>, std::string> entries;
};

} // namespace cody

#endif
