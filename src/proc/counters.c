#include "proc/counters.h"

#include "base/file.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

static int counter_open(enum counter counter)
{
    static const unsigned events[COUNTER_COUNT] = {
        [COUNTER_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
        [COUNTER_CPU_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
        [COUNTER_CACHE_REFERENCES] = PERF_COUNT_HW_CACHE_REFERENCES,
        [COUNTER_CACHE_MISSES] = PERF_COUNT_HW_CACHE_MISSES,
        [COUNTER_BRANCH_MISSES] = PERF_COUNT_HW_BRANCH_MISSES,
    };
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof attributes,
        .config = events[counter],
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

const char *counter_unavailable_reason(struct arena *arena, enum counter counter)
{
    AUTO_CLOSE int fd = counter_open(counter);
    int errnum = errno;
    if (fd >= 0)
        return NULL;
    if (errnum == ENOENT || errnum == ENODEV || errnum == EOPNOTSUPP)
        return "the CPU does not offer this counter; a virtual machine needs its virtual PMU turned on";
    if (errnum == ENOSYS)
        return "this kernel or sandbox has no perf events; use a kernel built with CONFIG_PERF_EVENTS";
    if (errnum != EACCES && errnum != EPERM)
        return arena_printf(arena, "perf_event_open failed: %s", strerror(errnum));
    const char *level = file_read_small(arena, "/proc/sys/kernel/perf_event_paranoid");
    if (level && level[0] >= '3')
        return arena_printf(
            arena, "kernel.perf_event_paranoid is %s; as root, run: sysctl kernel.perf_event_paranoid=2", level);
    return "a security policy forbids perf events; give a container the PERFMON capability (--cap-add PERFMON)";
}

void counters_open(struct counters *counters, unsigned wanted)
{
    counters->opened = 0;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (wanted >> counter & 1 && (counters->fds[counter] = counter_open(counter)) >= 0)
            counters->opened |= 1U << counter;
}

/* A counter that had to take turns with others is scaled up to the whole time. */
static double counter_finish(int fd)
{
    struct {
        uint64_t count, enabled, running;
    } reading;
    bool is_read = read(fd, &reading, sizeof reading) == sizeof reading && reading.running;
    close(fd);
    return is_read ? round((double)reading.count * ((double)reading.enabled / (double)reading.running)) : NAN;
}

void counters_finish(struct counters *counters, double values[COUNTER_COUNT])
{
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        values[counter] = counters->opened >> counter & 1 ? counter_finish(counters->fds[counter]) : NAN;
    counters->opened = 0;
}
