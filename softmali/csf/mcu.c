/* The microcontroller: what it needs in order to boot, and how it reaches memory and the host. */
#include "softmali/csf/csf.h"
#include "softmali/csf/stub.h"

/* The first word of the stub's data section, once the firmware has run. */
enum {
    MARK_RUNNING = 1,
    MARK_HALTED = 2,
};

void softmali_mcu_crash(struct softmali *gpu, const char *format, ...)
{
    char text[SOFTGPU_TEXT_SIZE];
    va_list args;

    if (gpu->state.csf.status == SOFTMALI_MCU_FATAL)
        return;
    va_start(args, format);
    softgpu_vformat(text, format, args);
    va_end(args);
    softgpu_report(&gpu->base, "the firmware stopped: %s", text);
    gpu->state.csf.status = SOFTMALI_MCU_FATAL;
}

void softmali_mcu_copy(struct softmali *gpu, uint64_t address, void *bytes, size_t size,
                       enum softgpu_access access)
{
    struct softmali_fault fault;

    if (gpu->state.csf.status == SOFTMALI_MCU_ON) {
        if (softmali_copy(gpu, SOFTMALI_FIRMWARE_SPACE, address, bytes, size, access, &fault))
            return;
        softmali_space_raise(gpu, SOFTMALI_FIRMWARE_SPACE, &fault);
        softmali_mcu_crash(gpu, "%s", fault.text);
    }
    if (access != SOFTGPU_WRITE)
        __builtin_memset(bytes, 0, size);
}

uint32_t softmali_mcu_load(struct softmali *gpu, uint64_t address)
{
    uint32_t value;

    softmali_mcu_copy(gpu, address, &value, sizeof(value), SOFTGPU_READ);
    return value;
}

/* A host on another processor sees the stores in their order. */
void softmali_mcu_store(struct softmali *gpu, uint64_t address, uint32_t value)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    softmali_mcu_copy(gpu, address, &value, sizeof(value), SOFTGPU_WRITE);
}

uint32_t softmali_mcu_echo(struct softmali *gpu, uint64_t address, uint32_t value, uint32_t mask)
{
    uint32_t old = softmali_mcu_load(gpu, address), changed = (old ^ value) & mask;

    if (changed)
        softmali_mcu_store(gpu, address, old ^ changed);
    return changed;
}

void softmali_mcu_post(struct softmali *gpu, uint64_t output, uint64_t input, uint32_t mask)
{
    /* A host that answers the last event after this load will also see what led to this one. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    softmali_mcu_echo(gpu, output, ~softmali_mcu_load(gpu, input), mask);
}

bool softmali_mcu_can_share(struct softmali *gpu, uint64_t address, uint64_t size,
                            enum softgpu_access access)
{
    struct softgpu_extent extent;
    struct softmali_fault fault;

    if (address < CSF_SHARED_SECTION_END || address > CSF_SHARED_END - size || address % 8)
        return false;
    for (uint64_t at = address; at < address + size; at = extent.end)
        if (!softmali_translate(gpu, SOFTMALI_FIRMWARE_SPACE, at, access, 0, &extent, &fault))
            return false;
    return true;
}

void softmali_mcu_interrupt(struct softmali *gpu, unsigned bit)
{
    if (gpu->state.csf.status == SOFTMALI_MCU_ON && !gpu->state.csf.is_muted)
        gpu->state.job_line.raw |= 1u << bit;
}

void softmali_mcu_show(struct softmali *gpu, const char *block, const void *bytes, size_t size)
{
    if (gpu->base.observer)
        gpu->base.observer(gpu->base.observer_context, block, bytes, size);
}

void softmali_mcu_show_space(struct softmali *gpu, unsigned space)
{
    const uint64_t settings[] = {gpu->state.spaces[space].latched_memattr,
                                 gpu->state.spaces[space].latched_transcfg};

    softmali_mcu_show(gpu, "space", settings, sizeof(settings));
}

/* Holds a section to the stub's file, and to zeros beyond what that has. */
static void check_section(struct softmali *gpu, unsigned index, enum softgpu_access access)
{
    const struct softmali_stub_section *section = &softmali_stub.sections[index];
    const uint8_t *file = (const uint8_t *)&softmali_stub + section->file_start;
    uint8_t bytes[256];

    for (uint32_t at = 0; at < section->end - section->start; at += sizeof(bytes)) {
        softmali_mcu_copy(gpu, section->start + at, bytes, sizeof(bytes), access);
        for (uint32_t i = at; i < at + sizeof(bytes); i++) {
            if (bytes[i - at] == (i < section->file_end - section->file_start ? file[i] : 0))
                continue;
            softmali_mcu_crash(gpu,
                               "address 0x%x does not hold the stub: its sections must be loaded, "
                               "filled with zeros and cleaned before each boot",
                               section->start + i);
            return;
        }
    }
}

/* After a halt it takes up its writable sections as it left them, which panthor relies on. */
static void boot(struct softmali *gpu)
{
    uint32_t mark = softmali_stub.sections[SOFTMALI_STUB_DATA].start;

    gpu->state.csf.status = SOFTMALI_MCU_ON;
    if (!gpu->state.power[SOFTMALI_L2].ready)
        softmali_mcu_crash(gpu, "the L2 has no power");
    if (softmali_space_is_unmapped(&gpu->state.spaces[SOFTMALI_FIRMWARE_SPACE]) ||
        gpu->state.spaces[SOFTMALI_FIRMWARE_SPACE].locked)
        softmali_mcu_crash(gpu, "address space 0 is locked, or has no page tables");
    softmali_mcu_show_space(gpu, SOFTMALI_FIRMWARE_SPACE);
    check_section(gpu, SOFTMALI_STUB_CODE, SOFTGPU_EXECUTE);
    if (softmali_mcu_load(gpu, mark) != MARK_HALTED) {
        check_section(gpu, SOFTMALI_STUB_DATA, SOFTGPU_READ);
        check_section(gpu, SOFTMALI_STUB_SHARED, SOFTGPU_READ);
    }
    softmali_mcu_store(gpu, mark, MARK_RUNNING);
    softmali_mcu_interrupt(gpu, SOFTMALI_GLOBAL_IRQ_BIT);
}

void softmali_mcu_obey(struct softmali *gpu)
{
    struct softmali_csf *csf = &gpu->state.csf;

    if (!csf->control) {
        softmali_compute_stop(gpu);
        __builtin_memset(csf, 0, sizeof(*csf));
    } else if (csf->status == SOFTMALI_MCU_OFF) {
        boot(gpu);
    }
}

void softmali_mcu_halt(struct softmali *gpu)
{
    for (unsigned i = 0; i < CSF_GROUPS; i++)
        if (gpu->state.csf.groups[i].is_active)
            softmali_mcu_crash(gpu, "it was told to halt while group %u was active", i);
    softmali_mcu_store(gpu, softmali_stub.sections[SOFTMALI_STUB_DATA].start, MARK_HALTED);
    if (gpu->state.csf.status == SOFTMALI_MCU_ON)
        gpu->state.csf.status = SOFTMALI_MCU_HALTED;
}
