/* For LD_PRELOAD: cuts the file $SHRINK_FILE short when anything is first read from beyond a header. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KEPT_BYTES = 4096 };

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset)
{
    const char *path = getenv("SHRINK_FILE");
    if (path && offset > KEPT_BYTES && truncate(path, KEPT_BYTES) != 0)
        abort();
    return syscall(SYS_pread64, fd, buf, nbytes, offset);
}
