#include "host/cache.h"

#include "base/file.h"
#include "base/lookup.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { WINDOW_PAGES = 16384, DROP_TRIES = 3, RETRY_MICROSECONDS = 2000 };

static uint64_t resident_in_window(int fd, off_t from, size_t len, size_t page)
{
    unsigned char resident[WINDOW_PAGES];
    void *map = mmap(NULL, len, PROT_NONE, MAP_SHARED, fd, from);
    if (map == MAP_FAILED)
        return 0;
    uint64_t bytes = 0;
    if (mincore(map, len, resident) == 0)
        for (size_t at = 0; at < len; at += page)
            if (resident[at / page] & 1)
                bytes += len - at < page ? len - at : page;
    munmap(map, len);
    return bytes;
}

static uint64_t resident_bytes(int fd, off_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    off_t window = (off_t)(WINDOW_PAGES * page);
    uint64_t bytes = 0;
    for (off_t from = 0; from < size; from += window)
        bytes += resident_in_window(fd, from, (size_t)(size - from < window ? size - from : window), page);
    return bytes;
}

static bool lives_in_memory(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 && (system.f_type == TMPFS_MAGIC || (unsigned)system.f_type == RAMFS_MAGIC);
}

/* Of a file that we neither own nor may write, mincore says that every page is there. */
static bool residence_is_told(const char *path, const struct stat *status)
{
    return status->st_uid == geteuid() || faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

/* Gives the bytes that stayed. Pages that are still being read ahead survive a first try. */
static uint64_t drop_pages(int fd, const char *path, const struct stat *status)
{
    fdatasync(fd); /* dirty pages cannot be dropped; a failure shows as pages that stay */
    for (unsigned tries = 1;; tries++) {
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        uint64_t bytes = residence_is_told(path, status) ? resident_bytes(fd, status->st_size) : 0;
        if (!bytes || tries == DROP_TRIES)
            return bytes;
        usleep(RETRY_MICROSECONDS);
    }
}

static bool drop_file(const char *path, const struct stat *status, struct arena *arena, struct cache_remainder *stayed,
                      struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return FAIL_ERRNO(err, "cannot drop the cached pages of %s", path);
    bool in_memory = lives_in_memory(fd);
    uint64_t bytes = in_memory ? (uint64_t)status->st_size : drop_pages(fd, path, status);
    if (bytes && !stayed->path) {
        stayed->path = arena_text(arena, path);
        stayed->reason = in_memory ? "it is on tmpfs, which lives in memory"
                                   : "a process has it mapped or is using it, or its file system lives in memory";
    }
    stayed->bytes += bytes;
    return true;
}

struct descent {
    struct arena *arena;
    struct cache_remainder *stayed;
    struct arena own;
    struct lookup seen; /* folders, by device and inode, since links can make a loop */
};

static bool drop_folder(const char *path, const struct stat *folder, struct descent *descent, struct error *err)
{
    AUTO_ARENA scratch = {0};
    struct texts names;
    const uint64_t identity[] = {folder->st_dev, folder->st_ino};
    size_t next = descent->seen.count;
    if (lookup_add(&descent->seen, &descent->own, (struct str){(const char *)identity, sizeof identity}, next) != next)
        return true;
    if (!folder_list(path, &scratch, &names, err))
        return false;
    FOR_EACH (name, &names) {
        const char *entry = path_join(&scratch, path, *name);
        struct stat status;
        if (stat(entry, &status) != 0) {
            if (errno == ENOENT || errno == ELOOP)
                continue;
            return FAIL_ERRNO(err, "cannot drop the cached pages of %s", entry);
        }
        if (S_ISDIR(status.st_mode) && !drop_folder(entry, &status, descent, err))
            return false;
        if (S_ISREG(status.st_mode) && !drop_file(entry, &status, descent->arena, descent->stayed, err))
            return false;
    }
    return true;
}

bool cache_drop(const char *path, struct arena *arena, struct cache_remainder *stayed, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return FAIL_ERRNO(err, "cannot drop the cached pages of %s", path);
    if (S_ISDIR(status.st_mode)) {
        struct descent descent = {arena, stayed};
        bool dropped = drop_folder(path, &status, &descent, err);
        arena_release(&descent.own);
        return dropped;
    }
    if (!S_ISREG(status.st_mode))
        return FAIL(err, "cannot drop the cached pages of %s: it is neither a file nor a folder", path);
    return drop_file(path, &status, arena, stayed, err);
}
