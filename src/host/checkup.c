/* The machine's settings, and what else is going on there. */
#include "host/checkup.h"

#include "base/units.h"
#include "host/cpus.h"
#include "host/sysfs.h"
#include "proc/kernel_text.h"

#include <math.h>
#include <unistd.h>

/* Where a finding becomes a warning. */
#define LOAD_SHARE 0.25 /* of the machine's CPUs */
#define PRESSURE_PERCENT 5.0
#define STEAL_PERCENT 1.0
#define SWAP_SHARE 0.01 /* of the machine's memory */

enum { STEAL_COLUMN = 8, FEWEST_TICKS = 100 };

const char *const finding_status_names[FINDING_STATUS_COUNT] = {"ok", "warning", "unavailable"};

void checkup_add(struct checkup *checkup, const char *name, enum finding_status status, const char *remedy,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(checkup->arena, format, arguments);
    va_end(arguments);
    ARRAY_ADD(checkup->arena, &checkup->findings,
              (struct finding){name, status, text, status == FINDING_OK ? NULL : remedy});
}

static enum finding_status warn_if(bool is_noisy)
{
    return is_noisy ? FINDING_WARNING : FINDING_OK;
}

static void check_governor(struct checkup *checkup)
{
    struct arena *arena = checkup->arena;
    struct indices cpus = cpus_allowed(arena), scaling = {0};
    struct texts others = {0};
    bool is_shown = false;
    FOR_EACH (cpu, &cpus) {
        const char *governor = sysfs_text(arena, SYSFS_CPU "/cpu%zu/cpufreq/scaling_governor", *cpu);
        is_shown |= governor != NULL;
        if (governor && !text_equal(governor, "performance")) {
            texts_add_once(arena, &others, governor);
            ARRAY_ADD(arena, &scaling, *cpu);
        }
    }
    if (!is_shown)
        checkup_add(checkup, "governor", FINDING_UNAVAILABLE, "set the clock policy in the firmware, or on the host",
                    "the kernel does not control the CPU clock here");
    else if (!scaling.count)
        checkup_add(checkup, "governor", FINDING_OK, NULL, "performance");
    else
        checkup_add(checkup, "governor", FINDING_WARNING,
                    "as root: cpupower frequency-set -g performance; without root, add warm-up runs",
                    "%s on CPU %s, so the clock follows the load", texts_join(arena, &others, " and "),
                    cpus_text(arena, &scaling));
}

static void check_boost(struct checkup *checkup)
{
    double no_turbo = sysfs_number(SYSFS_CPU "/intel_pstate/no_turbo"),
           boost = sysfs_number(SYSFS_CPU "/cpufreq/boost");
    bool is_on = isnan(no_turbo) ? boost == 1 : no_turbo == 0;
    const char *remedy = isnan(no_turbo) ? "as root: echo 0 > " SYSFS_CPU "/cpufreq/boost"
                                         : "as root: echo 1 > " SYSFS_CPU "/intel_pstate/no_turbo";
    if (isnan(no_turbo) && isnan(boost))
        checkup_add(checkup, "boost", FINDING_UNAVAILABLE, "turn boost off in the firmware, or on the host",
                    "the kernel does not show whether the CPU boosts");
    else
        checkup_add(checkup, "boost", warn_if(is_on), remedy, "%s",
                    is_on ? "on, so the clock follows the temperature and the other cores' load" : "off");
}

static void check_smt(struct checkup *checkup)
{
    double active = sysfs_number(SYSFS_CPU "/smt/active");
    if (isnan(active))
        checkup_add(checkup, "smt", FINDING_UNAVAILABLE, "look for \"Thread(s) per core\" in lscpu",
                    "the kernel does not show whether CPUs share cores");
    else
        checkup_add(checkup, "smt", warn_if(active == 1),
                    "pin with `cpus` to a CPU whose sibling is idle (lscpu -e), or as root: echo off > " SYSFS_CPU
                    "/smt/control",
                    "%s", active == 1 ? "on, so CPUs that share a core slow each other down" : "off");
}

static void check_virtualisation(struct checkup *checkup)
{
    struct arena *arena = checkup->arena;
    const char *flags = sysfs_field(arena, sysfs_text(arena, "/proc/cpuinfo"), "flags");
    const char *vendor = sysfs_text(arena, "/sys/class/dmi/id/sys_vendor");
    const char *product = sysfs_text(arena, "/sys/class/dmi/id/product_name");
    /* Arm has no such flag, so there the firmware's names must do. */
    bool is_virtual = str_contains(str_of(flags), "hypervisor") || sysfs_text(arena, "/sys/hypervisor/type") ||
                      text_equal(vendor, "QEMU") || str_contains(str_of(product), "Virtual");
    bool is_contained = sysfs_text(arena, "/.dockerenv") || sysfs_text(arena, "/run/.containerenv");
    checkup_add(checkup, "virtualisation", warn_if(is_virtual),
                "compare variants within one run, whose shuffled rounds share the noise; for less, use a machine of "
                "your own",
                "%s%s",
                is_virtual ? "a virtual machine, whose neighbours cannot be seen from inside"
                           : "no sign of a hypervisor",
                is_contained ? "; in a container" : "");
}

void checkup_settings(struct checkup *checkup)
{
    check_governor(checkup);
    check_boost(checkup);
    check_smt(checkup);
    check_virtualisation(checkup);
}

static double leading_number(struct str text)
{
    struct spelled_number number;
    return number_scan(text, &number) ? number.value : NAN;
}

static void check_load(struct checkup *checkup)
{
    double load = leading_number(str_of(sysfs_text(checkup->arena, "/proc/loadavg")));
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    if (isnan(load))
        checkup_add(checkup, "load", FINDING_UNAVAILABLE, "mount /proc", "/proc/loadavg cannot be read");
    else
        checkup_add(checkup, "load", warn_if(load > LOAD_SHARE * (double)cpus),
                    "stop the other work (see top), or pin with `cpus` to CPUs that it does not use",
                    "%.2f over the last minute, on %ld CPU%s", load, cpus, cpus == 1 ? "" : "s");
}

/* Of the last ten seconds, the share in which some task waited for the resource. */
static double pressure_percent(struct arena *arena, const char *resource)
{
    struct str some = str_of(sysfs_field(arena, sysfs_text(arena, "/proc/pressure/%s", resource), "some"));
    return str_take_prefix(&some, "avg10=") ? leading_number(some) : NAN;
}

static void check_pressure(struct checkup *checkup)
{
    struct arena *arena = checkup->arena;
    double cpu = pressure_percent(arena, "cpu"), memory = pressure_percent(arena, "memory"),
           io = pressure_percent(arena, "io");
    if (isnan(cpu + memory + io))
        checkup_add(checkup, "pressure", FINDING_UNAVAILABLE, "boot a kernel from 4.20 on with psi=1",
                    "the kernel does not count stalls");
    else
        checkup_add(checkup, "pressure", warn_if(fmax(cpu, fmax(memory, io)) > PRESSURE_PERCENT),
                    "stop whatever competes for that resource (see top and iotop), or wait until it ends",
                    "in the last 10 s, tasks waited %.1f%% of the time for a CPU, %.1f%% for memory, %.1f%% for I/O",
                    cpu, memory, io);
}

static void check_swap(struct checkup *checkup)
{
    struct arena *arena = checkup->arena;
    const char *info = sysfs_text(arena, "/proc/meminfo");
    double total = sysfs_field_number(info, "SwapTotal"), used = total - sysfs_field_number(info, "SwapFree");
    if (isnan(used))
        checkup_add(checkup, "swap", FINDING_UNAVAILABLE, "mount /proc", "/proc/meminfo cannot be read");
    else if (total == 0)
        checkup_add(checkup, "swap", FINDING_OK, NULL, "none");
    else
        checkup_add(checkup, "swap", warn_if(used > SWAP_SHARE * sysfs_field_number(info, "MemTotal")),
                    "free some memory, or as root: swapoff -a", "%s of %s in use", size_text(arena, used * 1024),
                    size_text(arena, total * 1024));
}

void checkup_activity(struct checkup *checkup)
{
    check_load(checkup);
    check_pressure(checkup);
    check_swap(checkup);
}

struct cpu_ticks cpu_ticks_read(void)
{
    AUTO_ARENA arena = {0};
    struct str line = str_of(sysfs_field(&arena, sysfs_text(&arena, "/proc/stat"), "cpu"));
    struct cpu_ticks ticks = {.stolen = kernel_text_column(line, STEAL_COLUMN - 1)};
    for (unsigned column = 0; column < STEAL_COLUMN; column++) /* those after it are parts of the first two */
        ticks.total += kernel_text_column(line, column);
    return ticks;
}

void checkup_steal(struct checkup *checkup, struct cpu_ticks earlier)
{
    struct cpu_ticks now = cpu_ticks_read();
    bool is_recent = now.total - earlier.total >= FEWEST_TICKS;
    double share = is_recent ? (now.stolen - earlier.stolen) / (now.total - earlier.total) : now.stolen / now.total;
    if (!isfinite(share))
        checkup_add(checkup, "steal", FINDING_UNAVAILABLE, "mount /proc", "/proc/stat does not show it");
    else
        checkup_add(checkup, "steal", warn_if(share * 100 > STEAL_PERCENT),
                    "use an instance with dedicated cores, or run at a quieter time",
                    "a hypervisor took %.1f%% of the CPUs' time %s", share * 100,
                    is_recent ? "during this check" : "since boot");
}
