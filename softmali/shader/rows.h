/* A wave's rows, as the host's vectors. */
#ifndef SOFTMALI_SHADER_ROWS_H
#define SOFTMALI_SHADER_ROWS_H

#include "softgpu/floats.h"
#include "softmali/shader/program.h"

#define CHUNKS (SOFTMALI_LANES / WIDTH)

#endif
