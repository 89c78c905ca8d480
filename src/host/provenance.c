#include "host/provenance.h"

#include "base/file.h"
#include "host/cpus.h"
#include "host/facts.h"
#include "host/sysfs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

const char *provenance_host_name(struct arena *arena)
{
    const char *node = getenv("SLURMD_NODENAME");
    struct utsname system;
    if (node && *node)
        return arena_text(arena, node);
    return uname(&system) == 0 ? arena_text(arena, system.nodename) : "unknown";
}

const char *provenance_cpu_model(struct arena *arena)
{
    /* The kernel writes one CPU at a time, as far as it is read: all of a large machine takes milliseconds. */
    char head[1024] = "";
    AUTO_CLOSE int fd = open(sysfs_path(arena, "/proc/cpuinfo"), O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, head, sizeof head - 1) <= 0)
        return NULL;
    const char *model = sysfs_field(arena, head, "model name");
    if (model)
        return model;
    const char *maker = sysfs_field(arena, head, "CPU implementer"), *part = sysfs_field(arena, head, "CPU part");
    if (maker && part)
        return arena_printf(arena, "Arm implementer %s, part %s", maker, part);
    return sysfs_field(arena, head, "uarch") ?: sysfs_field(arena, head, "cpu");
}

struct members provenance_of_machine(struct arena *arena)
{
    struct members facts = {0};
    facts_put_text(arena, &facts, "host", provenance_host_name(arena));
    struct utsname system;
    if (uname(&system) == 0) {
        facts_put_text(arena, &facts, "kernel", system.release);
        facts_put_text(arena, &facts, "architecture", system.machine);
    }
    struct indices cpus = cpus_allowed(arena);
    facts_put_text(arena, &facts, "cpu", provenance_cpu_model(arena));
    facts_put_number(arena, &facts, "cpu_count", (double)sysconf(_SC_NPROCESSORS_ONLN));
    facts_put_text(arena, &facts, "cpus", cpus_text(arena, &cpus));
    facts_put_number(arena, &facts, "memory", (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
    if (cpus.count)
        facts_put_text(arena, &facts, "governor",
                       sysfs_text(arena, SYSFS_CPU "/cpu%zu/cpufreq/scaling_governor", cpus.items[0]));
    return facts;
}
