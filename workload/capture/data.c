/* The bytes that a program gave or got in a call, and the call's name. */
#include <stdio.h>
#include <string.h>

#include "workload/capture/stages.h"

uint32_t capture_datum_count(const struct cody_cl_command *command)
{
    return command->op == CODY_CL_LAUNCH
               ? (uint32_t)cody_cl_kernel_of(&command->launch)->parameter_count
               : 1;
}

struct capture_datum capture_datum(const struct cody_cl_command *command, uint32_t which)
{
    if (command->op == CODY_CL_LAUNCH) {
        const struct cody_cl_argument *argument = &command->launch.arguments[which];

        return (struct capture_datum){argument->value, argument->value ? argument->size : 0};
    }
    if (command->op == CODY_CL_COPY)
        return (struct capture_datum){0};
    return (struct capture_datum){command->data, command->size[command->op == CODY_CL_FILL]};
}

const struct cody_cl_command *capture_command(const struct cody_capture *capture,
                                              const struct cody_capture_step *step, uint32_t run)
{
    if (step->index == NONE || step->command.op == CODY_CL_COPY)
        return &step->command;
    return &capture->runs[run].trace.commands[step->index];
}

bool capture_differs(const struct cody_capture *capture, const struct cody_capture_step *step)
{
    for (uint32_t which = 0; which < capture_datum_count(&step->command); which++) {
        struct capture_datum first = capture_datum(&step->command, which);

        for (uint32_t run = 1; run + 1 < capture->run_count; run++) {
            const uint8_t *other = capture_datum(capture_command(capture, step, run), which).bytes;

            if (first.bytes && other && memcmp(first.bytes, other, first.size) != 0)
                return true;
        }
    }
    return false;
}

const uint8_t *cody_capture_sample(const struct cody_capture *capture,
                                   const struct cody_capture_port *port, uint32_t run,
                                   uint32_t iteration)
{
    const struct cody_capture_loop *loop = &capture->loop;
    uint32_t step =
        loop->steps[(size_t)iteration * loop->length + capture->body[port->step].position];

    if (step == NONE)
        return NULL;
    return capture_datum(capture_command(capture, &capture->steps[step], run), port->argument)
        .bytes;
}

struct cody_capture_call cody_capture_call(const struct cody_cl_trace *trace, uint32_t index)
{
    const struct cody_cl_command *command = &trace->commands[index];
    struct cody_capture_call call;
    unsigned number = 0;

    for (uint32_t i = 0; i <= index; i++)
        number += !strcmp(trace->commands[i].label, command->label);
    if (command->op == CODY_CL_LAUNCH)
        snprintf(call.text, sizeof(call.text), "%s #%u (%.128s)", command->label, number,
                 cody_cl_kernel_of(&command->launch)->name);
    else
        snprintf(call.text, sizeof(call.text), "%s #%u", command->label, number);
    return call;
}
