/* Makes the list of hot functions from the trace of a run. */
#ifndef CODY_INSTRUMENT_PROFILE_H
#define CODY_INSTRUMENT_PROFILE_H

#include "instrument/program.h"

namespace cody
{

/* Each line of the trace that has a word FILE:LINE is one action, made at that place. */
std::string hot_list(const Program &program, const std::string &trace_path);

} // namespace cody

#endif
