#include "proc/descriptors.h"

#include "base/number.h"

#include <dirent.h>
#include <unistd.h>

void descriptors_close_others(int keep)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder) {
        for (long fd = sysconf(_SC_OPEN_MAX); fd > STDERR_FILENO; fd--)
            if (fd != keep)
                close((int)fd);
        return;
    }
    uint64_t fd;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (number_parse_count(str_of(entry->d_name), &fd) && fd > STDERR_FILENO && (int)fd != keep &&
            (int)fd != dirfd(folder))
            close((int)fd);
    closedir(folder);
}
