/* static_hog MIB COPIES own|shared SECONDS: that many processes each hold that much memory, for that long. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    size_t size = strtoul(argv[1], NULL, 10) << 20;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 1;
    madvise(memory, size, MADV_NOHUGEPAGE);
    int is_shared = strcmp(argv[3], "shared") == 0;
    if (is_shared)
        memset(memory, 1, size);
    for (long copies = strtol(argv[2], NULL, 10); copies > 1 && fork() != 0; copies--)
        continue;
    if (!is_shared)
        memset(memory, 1, size);
    usleep((useconds_t)(strtod(argv[4], NULL) * 1e6));
    while (wait(NULL) > 0)
        continue;
    return 0;
}
