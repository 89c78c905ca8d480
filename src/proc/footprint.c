#include "proc/footprint.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_SPANS = 64 };

struct spans {
    struct {
        uintptr_t start, end;
    } items[MOST_SPANS];
    size_t count;
};

/* Segments that were never writable come back from their files when they are needed. */
static int add_read_only_segments(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct spans *spans = context;
    uintptr_t page = getauxval(AT_PAGESZ);
    for (size_t i = 0; i < object->dlpi_phnum && spans->count < MOST_SPANS; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || segment->p_flags & PF_W)
            continue;
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        spans->items[spans->count].start = start / page * page;
        spans->items[spans->count++].end = start + segment->p_filesz;
    }
    return 0;
}

void footprint_shed(void)
{
    AUTO_CLOSE int fd = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    malloc_trim(0);
    /* Listed first, because listing them touches them. */
    struct spans spans = {0};
    dl_iterate_phdr(add_read_only_segments, &spans);
    for (size_t i = 0; i < spans.count; i++)
        madvise((void *)spans.items[i].start, spans.items[i].end - spans.items[i].start, MADV_DONTNEED);
    TEMP_FAILURE_RETRY(write(fd, "5", 1));
}
