/* Finds the register accesses that the pass cannot send to the queue. */
#ifndef CODY_INSTRUMENT_REFUSE_H
#define CODY_INSTRUMENT_REFUSE_H

#include "instrument/program.h"

namespace cody
{

/* A message for each, with its file and line. The other passes assume that there is none. */
std::vector<std::string> find_refusals(const Program &program);

} // namespace cody

#endif
