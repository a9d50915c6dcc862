#include "client/gpu/soc.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/unwind.h"
#include "proto/core/identity.h"

#define ROOT_NODE "/sys/firmware/devicetree/base"
#define DEVICES "/sys/bus/platform/devices"
#define RENDER_NODE "renderD"
#define MAX_PROPERTY 4096u

/* What Linux's device trees call each SoC, or another that has the same die. */
static const struct {
    const char *compatible, *soc;
} socs[] = {
    {"mediatek,mt8192", "mt8192"},     {"mediatek,mt8195", "mt8395"},
    {"mediatek,mt8188", "mt8390"},     {"mediatek,mt8183", "mt8183"},
    {"allwinner,sun55i-a523", "a523"}, {"allwinner,sun55i-a527", "a523"},
    {"allwinner,sun55i-t527", "a523"}, {"amlogic,g12b", "a311d"},
    {"amlogic,sm1", "s905x3"},         {"rockchip,rk3566", "rk3566"},
    {"rockchip,rk3568", "rk3566"},     {"hisilicon,hi3660", "hikey960"},
    {"rockchip,rk3588", "rk3588"},     {"rockchip,rk3588s", "rk3588"},
    {"allwinner,sun50i-h616", "h616"}, {"allwinner,sun50i-h618", "h616"},
    {"allwinner,sun50i-h700", "h616"}, {"amlogic,g12a", "s905x3"},
    {"rockchip,px30", "px30"},         {"rockchip,rk3326", "px30"},
    {"brcm,bcm2711", "bcm2711"},
};

/* SoCs in which a user would expect a GPU to be found. */
static const struct {
    const char *compatible, *reason;
} absences[] = {
    {"brcm,bcm2711", "the device tree has no enabled V3D; put dtoverlay=vc4-kms-v3d in config.txt"},
    {"brcm,bcm2712", "a Raspberry Pi 5 has a V3D 7.1, and cody knows only the Pi 4's V3D 4.2"},
};

static const struct cody_board_gpu mali = {"Mali", NULL, NULL};
static const struct cody_board_gpu v3d = {
    "V3D", "a Pi has no secure memory, so nothing here is kept from Linux", "v3d"};

/*
 * The slowest listed Mali of each kind, at its lowest clock. A job gets a quarter of its driver's
 * limit, at one instruction for each lane and cycle.
 */
static const struct kind {
    const char *compatible;
    const struct cody_board_gpu *gpu;
    enum cody_family_id family;
    unsigned lanes, megahertz, limit_ms;
} kinds[] = {
    {"arm,mali-bifrost", &mali, CODY_FAMILY_JM, 8, 125, 500}, /* the S905X3's G31, the slowest */
    {"arm,mali-valhall-jm", &mali, CODY_FAMILY_JM, 32, 150, 500},    /* the A523's G57 */
    {"arm,mali-valhall-csf", &mali, CODY_FAMILY_CSF, 64, 200, 5000}, /* a core of the RK3588's */
    {"brcm,2711-v3d", &v3d, CODY_FAMILY_V3D, 0, 0, 0},
};
#define CYCLES_PER_MHZ_AND_MS 1000u
#define PARTS_OF_LIMIT 4u

static bool is_compatible(const char *node, const char *name)
{
    char *path = cody_format("%s/compatible", node);
    struct cody_buffer list = {0};
    struct cody_error ignored;
    bool found = false;

    cody_file_read(path, MAX_PROPERTY, &list, &ignored);
    for (size_t at = 0; at < list.size && !found; at += strlen((char *)list.data + at) + 1)
        found = !strcmp((char *)list.data + at, name);
    cody_buffer_free(&list);
    free(path);
    return found;
}

static void undo_open(void *folder)
{
    closedir(folder);
}

/* Returns a path. Not with glob, which in glibc 2.36 frees twice when memory runs out. */
static char *find_in(const char *folder, bool (*is_wanted)(const char *name))
{
    DIR *entries = opendir(folder);
    char *path = NULL;

    if (!entries && errno == ENOMEM)
        cody_out_of_memory();
    if (!entries)
        return NULL;
    CODY_UNDO(opened, undo_open, entries);

    for (const struct dirent *entry; !path && (entry = readdir(entries));)
        if (is_wanted(entry->d_name))
            path = cody_format("%s/%s", folder, entry->d_name);
    closedir(entries);
    return path;
}

static const struct kind *kind_of(const char *device)
{
    char *node = cody_format(DEVICES "/%s/of_node", device);
    const struct kind *kind = NULL;

    for (size_t i = 0; i < CODY_COUNT(kinds) && !kind; i++)
        if (is_compatible(node, kinds[i].compatible))
            kind = &kinds[i];
    free(node);
    return kind;
}

static bool is_gpu(const char *device)
{
    return kind_of(device);
}

static bool is_named_gpu(const char *device)
{
    return (strstr(device, "gpu") || strstr(device, "mali") || strstr(device, "v3d")) &&
           is_gpu(device);
}

/* A board has hundreds of devices, and reading about each would be much of a program's start. */
static const struct kind *find_kind(char **folder)
{
    char *device = find_in(DEVICES, is_named_gpu);

    device = device ? device : find_in(DEVICES, is_gpu);
    const struct kind *kind = device ? kind_of(basename(device)) : NULL;

    if (folder)
        *folder = device;
    else
        free(device);
    return kind;
}

const struct cody_board_gpu *cody_board_find_gpu(char **folder)
{
    const struct kind *kind = find_kind(folder);

    return kind ? kind->gpu : NULL;
}

const char *cody_board_absence(void)
{
    for (size_t i = 0; i < CODY_COUNT(absences); i++)
        if (is_compatible(ROOT_NODE, absences[i].compatible))
            return absences[i].reason;
    return "the device tree has no enabled Bifrost or Valhall Mali, and no Raspberry Pi 4's V3D";
}

static const char *known_soc(const char *name)
{
    for (size_t i = 0; i < CODY_COUNT(socs); i++)
        if (!strcasecmp(name, socs[i].soc))
            return socs[i].soc;
    return NULL;
}

/* As in panfrost, the GPU's own node says whether its power control is overridden. */
static const char *chosen_soc(const char *name, struct cody_error *error)
{
    const char *soc = known_soc(name);
    char *device;
    const struct kind *kind = find_kind(&device);
    char *node = cody_format("%s/of_node", device ? device : DEVICES);
    bool is_amlogic = is_compatible(node, "amlogic,meson-g12a-mali");

    free(node);
    free(device);
    if (!soc)
        cody_error_set(error,
                       "$" CODY_SOC_VARIABLE " names no known SoC; docs/boards.md lists them");
    else if (is_amlogic == !(cody_soc_find(soc)->quirks & CODY_SOC_POWER_OVERRIDE))
        cody_error_set(error,
                       "$" CODY_SOC_VARIABLE " names %s, but this GPU %s Amlogic's power override; "
                       "name %s",
                       soc, is_amlogic ? "needs" : "must not get",
                       is_amlogic ? "a311d or s905x3" : "another maker's SoC in docs/boards.md");
    else if (kind && kind->family != cody_soc_find(soc)->family)
        cody_error_set(error, "$" CODY_SOC_VARIABLE " names %s, whose GPU is of another family",
                       soc);
    else
        return soc;
    return NULL;
}

const char *cody_board_soc(struct cody_error *error)
{
    const char *chosen = getenv(CODY_SOC_VARIABLE);

    if (chosen && *chosen)
        return chosen_soc(chosen, error);
    for (size_t i = 0; i < CODY_COUNT(socs); i++)
        if (is_compatible(ROOT_NODE, socs[i].compatible))
            return socs[i].soc;
    cody_error_set(error, "this board's SoC is not a known one; use the stock driver, or set "
                          "$" CODY_SOC_VARIABLE " to one in docs/boards.md with the same GPU");
    return NULL;
}

uint64_t cody_board_job_instructions(void)
{
    const struct kind *kind = find_kind(NULL);

    kind = kind && kind->lanes ? kind : kinds;
    return (uint64_t)kind->lanes * kind->megahertz * CYCLES_PER_MHZ_AND_MS * kind->limit_ms /
           PARTS_OF_LIMIT;
}

static bool is_render_node(const char *name)
{
    return !strncmp(name, RENDER_NODE, strlen(RENDER_NODE));
}

bool cody_board_check_stock(struct cody_error *error)
{
    const struct cody_board_gpu *gpu = cody_board_find_gpu(NULL);

    return !gpu || !gpu->displaces ||
           cody_fail(error,
                     "a %s is reached only through cody's module, and not as drm:; `cody "
                     "doctor` says what is missing",
                     gpu->name);
}

char *cody_board_find_render_node(struct cody_error *error)
{
    char *device;
    const struct cody_board_gpu *gpu = cody_board_find_gpu(&device);
    char *folder = gpu && !gpu->displaces ? cody_format("%s/drm", device) : NULL;
    char *node = folder ? find_in(folder, is_render_node) : NULL;
    char *path = node ? cody_format("/dev/dri/%s", basename(node)) : NULL;

    if (!path && cody_board_check_stock(error))
        cody_error_set(error, "neither panfrost nor panthor drives a GPU here; `cody doctor` says "
                              "what is missing");
    free(node);
    free(folder);
    free(device);
    return path;
}
