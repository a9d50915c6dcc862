/* cody doctor: checks what a host needs to run a cloud, or a board to lend its GPU. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/paths.h"
#include "cli/cloud.h"
#include "cli/library.h"
#include "cli/self_test.h"
#include "client/gpu/gpu.h"
#include "client/gpu/soc.h"
#include "client/replay/exec.h"
#include "proto/core/names.h"
#include "proto/net/credentials.h"
#include "proto/net/validity.h"

#define QEMU "qemu-system-aarch64"
#define MODULE "cody-gpu"

/* Puts in `line` what it found, or what is missing and how to get it. */
struct check {
    const char *name;
    bool (*run)(struct cody_error *line);
    bool blocks; /* if it fails, the later checks would only repeat that */
};

#define found(...) (cody_error_set(__VA_ARGS__), true)

static bool check_folder(char *path, const char *variable, struct cody_error *line)
{
    bool usable = path && !access(path, R_OK | W_OK | X_OK);

    if (path && usable)
        cody_error_set(line, "%s", path);
    else if (path)
        cody_error_set(line, "cannot write in %s; name another folder in $%s", path, variable);
    free(path);
    return usable;
}

static bool check_home(struct cody_error *line)
{
    return check_folder(cody_home_path("", line), "CODY_HOME", line);
}

/* Recording works without one, and is only slower. */
static bool check_cache(struct cody_error *line)
{
    char *path = cody_cache_path("", line);

    if (!path)
        return false;
    cody_folder_make(path, 0700, line);
    if (!check_folder(path, "XDG_CACHE_HOME", line))
        cody_error_set(line, "%s, to save a boot for each recording", line->text);
    return true;
}

static bool check_installed(const char *name, struct cody_error *line)
{
    char *path = cody_program_path(name, line);
    bool present = path && found(line, "%s", path);

    free(path);
    return present;
}

static bool check_cloud(struct cody_error *line)
{
    return check_installed("cody-cloud", line);
}

static bool check_clock(struct cody_error *line)
{
    char now[CODY_DATE_SIZE];

    return cody_clock_check(line) && found(line, "%s", cody_date(time(NULL), now));
}

static bool check_keys(struct cody_error *line)
{
    if (!check_home(line) || !check_cloud(line))
        return found(line, "not looked at");
    return cli_check_cloud_keys(line);
}

static bool check_image(struct cody_error *line)
{
    return check_installed("../share/cody/image/manifest", line);
}

static bool check_qemu(struct cody_error *line)
{
    const char *folders = getenv("PATH");
    bool present = false;

    for (const char *at = folders ? folders : ""; *at && !present; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        char *path = cody_format("%.*s/" QEMU, length, at);

        present = !access(path, X_OK) && found(line, "%s", path);
        free(path);
        at += length;
    }
    return present || cody_fail(line, "no " QEMU " on $PATH; install qemu-system-arm");
}

static bool check_acceleration(struct cody_error *line)
{
    struct utsname system;

    uname(&system);
    if (strcmp(system.machine, "aarch64") != 0)
        return found(line, "emulated, since KVM would need an arm64 host");
    if (access("/dev/kvm", R_OK | W_OK))
        return found(line, "emulated; access to /dev/kvm (the group kvm) would be faster");
    return found(line, "KVM");
}

/* Opens a GPU and has it reset itself, as every recording and replay begins. */
static bool try_gpu(const char *name, struct cody_error *line)
{
    struct cody_gpu *gpu = cody_gpu_open(name, NULL, line);
    struct cody_gpu_identity identity;

    if (!gpu)
        return false;
    bool answers = !cody_exec_identify(cody_gpu_port(gpu), &identity);

    cody_gpu_close(gpu);
    if (!answers)
        return cody_fail(line, "%s does not reset; check its clocks and supply", name);
    struct cody_architecture architecture = cody_gpu_architecture(&identity);

    return found(line, "%s answers: %s v%u, %s %08x, %d cores%s", name, architecture.name,
                 architecture.version, cody_gpu_id_name(&identity),
                 identity.features[CODY_FEATURE_GPU_ID], __builtin_popcount(architecture.cores),
                 identity.simulated ? ", simulated" : "");
}

static bool check_simulation(struct cody_error *line)
{
    return try_gpu(CODY_GPU_DEFAULT, line);
}

static bool check_node(struct cody_error *line)
{
    char *device;
    const struct cody_board_gpu *gpu = cody_board_find_gpu(&device);

    if (!gpu)
        return cody_fail(line, "%s", cody_board_absence());
    cody_error_set(line, "%s", device);
    if (gpu->caveat)
        cody_error_append(line, "; %s", gpu->caveat);
    free(device);
    return true;
}

static bool uses_module(void)
{
    return !cody_gpu_is_stock(NULL);
}

/* Only the module needs to know it. */
static bool check_soc(struct cody_error *line)
{
    const char *soc = uses_module() ? cody_board_soc(line) : "any will do, without " MODULE;

    return soc && found(line, "%s", soc);
}

static bool explain_no_driver(const struct cody_board_gpu *gpu, struct cody_error *line)
{
    if (!access("/sys/module/cody_gpu", F_OK))
        return cody_fail(line, MODULE " is loaded but has not taken the GPU; `dmesg` says why");
    if (gpu->displaces)
        return cody_fail(line, "none; install " MODULE "-dkms, and run `modprobe " MODULE "`");
    return cody_fail(line, "none; run `modprobe panfrost`, or for a Mali-G610 `modprobe panthor`, "
                           "and `dmesg` says what that lacks");
}

static bool judge_driver(const struct cody_board_gpu *gpu, const char *driver,
                         struct cody_error *line)
{
    if (gpu->displaces && strcmp(driver, MODULE) != 0)
        return cody_fail(line,
                         "%s has the GPU, and only " MODULE " reaches a %s; install " MODULE
                         "-dkms, and run `modprobe -r %s " MODULE "`, then `modprobe " MODULE "`",
                         driver, gpu->name, gpu->displaces);
    if (strcmp(driver, MODULE) != 0 && strcmp(driver, "panfrost") != 0 &&
        strcmp(driver, "panthor") != 0)
        return cody_fail(line, "%s has the GPU; boot a kernel with panfrost or panthor", driver);
    if (!uses_module() && !access("/sys/module/cody_gpu", F_OK))
        return found(line,
                     "%s; for " MODULE " to take over, run `modprobe -r %s " MODULE
                     "`, then `modprobe " MODULE "`",
                     driver, driver);
    return found(line, "%s", driver);
}

static bool check_driver(struct cody_error *line)
{
    char *device;
    const struct cody_board_gpu *gpu = cody_board_find_gpu(&device);

    if (!gpu)
        return check_node(line);
    char *link = cody_format("%s/driver", device), *folder = realpath(link, NULL);
    bool usable = folder ? judge_driver(gpu, basename(folder), line) : explain_no_driver(gpu, line);

    free(folder);
    free(link);
    free(device);
    return usable;
}

/* Opening it names the permission that is missing. */
static bool check_device(struct cody_error *line)
{
    char *node = uses_module() ? NULL : cody_board_find_render_node(line);
    char *name = cody_format("%s%s", cody_gpu_default(), node ? node : "");
    bool answers = try_gpu(name, line);

    free(name);
    free(node);
    return answers;
}

static bool check_enrolment(struct cody_error *line)
{
    struct cody_pinned_roots roots;

    if (!cody_roots_load(&roots, line))
        return false;
    if (!roots.count)
        return cody_fail(line, "this device trusts no cloud; run `cody enroll`");
    return found(line, "recordings are trusted from %zu cloud%s", roots.count,
                 roots.count == 1 ? "" : "s");
}

static const struct check host_checks[] = {
    {"home", check_home, false},      {"cache", check_cache, false},
    {"cloud", check_cloud, false},    {"image", check_image, false},
    {"qemu", check_qemu, false},      {"guest CPU", check_acceleration, false},
    {"GPU", check_simulation, false}, {"clock", check_clock, false},
    {"keys", check_keys, false},      {0},
};

static bool run_checks(const struct check *checks, struct cody_error *error)
{
    bool sound = true;

    for (const struct check *check = checks; check->name; check++) {
        struct cody_error line = {""};
        bool passed = check->run(&line);

        printf("%-8s %-10s %s\n", passed ? "ok" : "MISSING", check->name, line.text);
        if (!passed && sound)
            sound = cody_fail(error, "%s: %s", check->name, line.text);
        if (!passed && check->blocks)
            break;
    }
    fflush(stdout);
    return sound;
}

static bool check_board(const struct cody_board_gpu *gpu, struct cody_error *error)
{
    const struct check checks[] = {
        {"home", check_home, false},
        {"clock", check_clock, false},
        {"enrolment", check_enrolment, false},
        {gpu ? gpu->name : "Mali", check_node, true},
        {"SoC", check_soc, false},
        {"driver", check_driver, true},
        {"GPU", check_device, false},
        {0},
    };

    return run_checks(checks, error);
}

static enum cli_status parse(int argc, char **argv, int *role, struct self_test_request *request,
                             struct cody_error *error)
{
    static const struct option options[] = {
        {"host", no_argument, NULL, 'h'},
        {"board", no_argument, NULL, 'b'},
        {"self-test", no_argument, NULL, 's'},
        {"gpu", required_argument, NULL, 'g'},
        {"cloud", required_argument, NULL, 'c'},
        {"report", required_argument, NULL, 'r'},
        {0},
    };

    for (int option; (option = cli_option(argc, argv, "", options, error)) != -1;) {
        if (option == '?')
            return CLI_USAGE;
        if (option == 'g')
            request->gpu = optarg;
        else if (option == 'c')
            request->cloud = optarg;
        else if (option == 'r')
            request->report = optarg;
        else if (*role && *role != option)
            return cli_usage(error, "give only one of --host, --board and --self-test");
        else
            *role = option;
    }
    if (*role != 's' && (request->gpu || request->cloud || request->report))
        return cli_usage(error, "--gpu, --cloud and --report go with --self-test");
    return optind < argc ? cli_usage(error, "unexpected argument %s", argv[optind]) : CLI_DONE;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    struct self_test_request request = {0};
    int role = 0;

    if (parse(argc, argv, &role, &request, error))
        return CLI_USAGE;
    if (role == 's')
        return self_test_run(&request, error);
    const struct cody_board_gpu *gpu = cody_board_find_gpu(NULL);
    bool board = role ? role == 'b' : gpu != NULL;

    printf("Checking this machine as a %s.\n", board ? "board" : "host");
    bool sound = board ? check_board(gpu, error) : run_checks(host_checks, error);

    return sound ? CLI_DONE : CLI_FAILED;
}

static const struct cli_command command = {
    .name = "doctor",
    .summary = "check a host or a board, and say what is missing",
    .usage = "[--host | --board | --self-test [OPTIONS]]\n\n"
             "  --host               what running a cloud and the simulated GPU takes\n"
             "  --board              what recording and replaying on this machine's GPU takes;\n"
             "                       the default where there is a Mali or a Raspberry Pi 4's V3D\n"
             "  --self-test          records and replays three built-in models, checks each job\n"
             "                       against the CPU, and writes a report to attach to a bug\n\n"
             "With --self-test:\n" CLI_GPU_USAGE
             "  --cloud HOST:PORT    where to record; by default a private cloud on this machine\n"
             "  --report FILE        by default " SELF_TEST_REPORT "\n\n"
             "Exits with 1 if anything is missing or wrong.\n",
    .run = run,
};
CLI_REGISTER(command);
