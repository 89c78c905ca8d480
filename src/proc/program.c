#include "base/path.h"
#include "proc/launch.h"

#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_SEARCH_PATH "/bin:/usr/bin"

/* Absolute, so that it names one file both from here and from cwd. */
static const char *locate(struct arena *arena, const char *cwd, const char *path)
{
    path = path_join(arena, cwd, path);
    return path[0] == '/' ? path : path_join(arena, path_current(arena), path);
}

const char *program_find(struct arena *arena, const char *name, const char *cwd, const char *search_path)
{
    struct stat status;
    if (!name || !name[0])
        return NULL;
    if (strchr(name, '/')) {
        const char *path = locate(arena, cwd, name);
        return stat(path, &status) == 0 ? path : NULL;
    }
    const char *forbidden = NULL; /* launching it tells the user what is wrong */
    struct str rest = str_of(search_path ? search_path : DEFAULT_SEARCH_PATH), folder;
    while (str_next_piece(&rest, ':', &folder)) {
        const char *path = locate(arena, cwd, path_join(arena, folder.len ? arena_str(arena, folder) : NULL, name));
        if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        if (access(path, X_OK) == 0)
            return path;
        forbidden = forbidden ? forbidden : path;
    }
    return forbidden;
}
