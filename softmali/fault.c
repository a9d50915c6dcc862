#include "softmali/fault.h"

bool softmali_fail(struct softmali_fault *fault, unsigned exception, const char *format, ...)
{
    va_list args;

    fault->exception = exception;
    va_start(args, format);
    softgpu_vformat(fault->text, format, args);
    va_end(args);
    return false;
}
