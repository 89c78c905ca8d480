#include "base/path.h"

#include "base/buffer.h"
#include "base/lookup.h"
#include "base/memory.h"

#include <inttypes.h>
#include <unistd.h>

enum { LONGEST_SAFE_NAME = 80 };

char *path_join(struct arena *arena, const char *folder, const char *path)
{
    if (!folder || !*folder || path[0] == '/')
        return arena_text(arena, path);
    while (path[0] == '.' && path[1] == '/')
        path += 1 + strspn(path + 1, "/");
    if (!*path || text_equal(path, "."))
        return arena_text(arena, folder);
    return arena_printf(arena, "%s%s%s", folder, str_ends_with(str_of(folder), "/") ? "" : "/", path);
}

char *path_parent(struct arena *arena, const char *path)
{
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    while (end > 0 && path[end - 1] != '/')
        end--;
    while (end > 1 && path[end - 1] == '/')
        end--;
    return end ? arena_str(arena, (struct str){path, end}) : arena_text(arena, ".");
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_stem(struct arena *arena, const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return arena_str(arena, dot && dot != name ? (struct str){name, (size_t)(dot - name)} : str_of(name));
}

char *path_current(struct arena *arena)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    return arena_text(arena, folder ? folder : ".");
}

char *path_safe_name(struct arena *arena, const char *text)
{
    AUTO_BUFFER name = {0};
    for (const char *c = text; *c && name.len < LONGEST_SAFE_NAME; c++) {
        bool harmless = is_word_char(*c) || (c != text && strchr("-.,=+", *c));
        buffer_add_str(&name, harmless ? (struct str){c, 1} : str_of("_"));
    }
    /* No unchanged name holds '~', so a changed one cannot collide with it. */
    if (!name.len || !str_is(buffer_str(&name), text))
        buffer_printf(&name, "~%012" PRIx64, hash_bytes(str_of(text)) >> 16);
    return buffer_keep(&name, arena);
}
