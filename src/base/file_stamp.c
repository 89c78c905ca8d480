#include "base/file_stamp.h"

#include <sys/stat.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000, NAP_NS = 500000, MOST_NAPS = 2200 };

static int64_t in_ns(struct timespec time)
{
    return (int64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

struct file_stamp file_stamp_take(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (struct file_stamp){0};
    return (struct file_stamp){true, status.st_dev, status.st_ino, (uint64_t)status.st_size, in_ns(status.st_ctim)};
}

bool file_stamp_equal(struct file_stamp a, struct file_stamp b)
{
    return a.exists == b.exists && a.device == b.device && a.inode == b.inode && a.size == b.size &&
           a.changed_ns == b.changed_ns;
}

void file_stamp_outwait(struct file_stamp stamp)
{
    /* Some filesystems, Lustre among them, keep whole seconds. */
    int64_t until = stamp.changed_ns + (stamp.changed_ns % NS_PER_SECOND ? 1 : NS_PER_SECOND);
    struct timespec now;
    for (int naps = 0; stamp.exists && naps < MOST_NAPS; naps++) {
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
        if (in_ns(now) >= until || until - in_ns(now) > NS_PER_SECOND + NS_PER_SECOND / 10)
            return;
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
}
