/* Makes assay's Nth call fail, or kills it there. The programs that it launches are left alone.
 *
 * FAULT_AT     N, from 1. The calls are writes to files, syncs, renames, links and new folders.
 * FAULT        once: that call fails with EIO. full: it and all later ones fail with ENOSPC. A write is cut short
 * first. kill: SIGKILL, FAULT_DELAY microseconds later. Writes to pipes then count too, so any launch can be hit.
 * FAULT_TRACE  a file that gets a line for each call: its name, the time, and its file. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static pid_t victim;
static long fault_at, delay, calls;
static bool kills, lasts;
static int trace = -1;
static ssize_t (*real_write)(int, const void *, size_t);

static long number_in(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void read_settings(void)
{
    const char *fault = getenv("FAULT"), *trace_path = getenv("FAULT_TRACE");
    victim = getpid();
    real_write = REAL(write);
    fault_at = number_in("FAULT_AT");
    delay = number_in("FAULT_DELAY");
    kills = fault && strcmp(fault, "kill") == 0;
    lasts = fault && strcmp(fault, "full") == 0;
    if (trace_path)
        trace = open(trace_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    unsetenv("LD_PRELOAD");
}

static void note(const char *call, int fd, const char *path)
{
    char link[32], target[PATH_MAX] = "";
    struct timespec now;
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    clock_gettime(CLOCK_REALTIME, &now);
    if (path || readlink(link, target, sizeof target - 1) > 0)
        dprintf(trace, "%s %lld.%09ld %s\n", call, (long long)now.tv_sec, now.tv_nsec, path ? path : target);
}

static void kill_later(void)
{
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                     &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay * 1000}, NULL) != 0)
        abort();
}

static bool is_due(const char *call, int fd, const char *path)
{
    if (getpid() != victim)
        return false;
    if (trace >= 0)
        note(call, fd, path);
    long number = __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
    if (number == fault_at && kills && delay)
        kill_later();
    return number == fault_at ? !(kills && delay) : lasts && number > fault_at;
}

static int fail(void)
{
    if (kills)
        kill(victim, SIGKILL);
    errno = lasts ? ENOSPC : EIO;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int fd, const void *bytes, size_t size)
{
    struct stat status;
    if (!real_write)
        real_write = REAL(write);
    if (fstat(fd, &status) != 0 || !(kills || S_ISREG(status.st_mode)) || !is_due("write", fd, NULL))
        return real_write(fd, bytes, size);
    return calls == fault_at && real_write(fd, bytes, size / 2) < 0 ? -1 : fail();
}

int fsync(int fd)
{
    return is_due("sync", fd, NULL) ? fail() : REAL(fsync)(fd);
}

int fdatasync(int fd)
{
    return is_due("sync", fd, NULL) ? fail() : REAL(fdatasync)(fd);
}

int rename(const char *from, const char *to)
{
    return is_due("rename", -1, to) ? fail() : REAL(rename)(from, to);
}

int link(const char *from, const char *to)
{
    return is_due("link", -1, to) ? fail() : REAL(link)(from, to);
}

int mkdir(const char *path, mode_t mode)
{
    return access(path, F_OK) != 0 && is_due("mkdir", -1, path) ? fail() : REAL(mkdir)(path, mode);
}

/* stdio calls write from inside libc, out of a preload's reach, so a new file's stream is given other functions. */
static ssize_t write_stream(void *fd, const char *bytes, size_t size)
{
    ssize_t written = write((int)(intptr_t)fd, bytes, size);
    return written < 0 ? 0 : written;
}

static int close_stream(void *fd)
{
    return close((int)(intptr_t)fd);
}

FILE *fopen(const char *path, const char *mode)
{
    if (mode[0] != 'w')
        return REAL(fopen64)(path, mode);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    cookie_io_functions_t functions = {.write = write_stream, .close = close_stream};
    FILE *stream = fd < 0 ? NULL : fopencookie((void *)(intptr_t)fd, "w", functions); /* NOLINT(performance-*) */
    if (stream)
        stream->_fileno = fd; /* for fileno */
    return stream;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
