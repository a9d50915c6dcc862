/* Writes a file out again, with the calls of speculation/hooks.h in it. */
#ifndef CODY_INSTRUMENT_REWRITE_H
#define CODY_INSTRUMENT_REWRITE_H

#include "instrument/program.h"
#include "instrument/report.h"

namespace cody
{

std::string rewrite(const Program &program, const Unit &unit, Report &report);

} // namespace cody

#endif
