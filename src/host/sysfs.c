#include "host/sysfs.h"

#include "base/file.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

const char *sysfs_path(struct arena *arena, const char *path)
{
    const char *root = getenv("ASSAY_SYSFS_ROOT");
    return root ? arena_printf(arena, "%s%s", root, path) : path;
}

const char *sysfs_text(struct arena *arena, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    const char *path = arena_vprintf(arena, path_format, arguments);
    va_end(arguments);
    return file_read_small(arena, sysfs_path(arena, path));
}

double sysfs_number(const char *path)
{
    AUTO_ARENA arena = {0};
    double number;
    return path && number_parse(str_of(sysfs_text(&arena, "%s", path)), &number) ? number : NAN;
}

double sysfs_number_in(const char *folder, const char *name)
{
    AUTO_ARENA arena = {0};
    return folder ? sysfs_number(arena_printf(&arena, "%s/%s", folder, name)) : NAN;
}

static int compare_by_number(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_numbered(struct str name, const char *prefix, const char *suffix)
{
    uint64_t number;
    return str_take_prefix(&name, prefix) && str_ends_with(name, suffix) &&
           number_parse_count(str_slice(name, 0, name.len - strlen(suffix)), &number);
}

struct texts sysfs_numbered(struct arena *arena, const char *folder, const char *prefix, const char *suffix)
{
    AUTO_ERROR ignored = {0};
    struct texts names, paths = {0};
    if (!folder || !folder_list(sysfs_path(arena, folder), arena, &names, &ignored))
        return paths;
    FOR_EACH (name, &names)
        if (is_numbered(str_of(*name), prefix, suffix))
            ARRAY_ADD(arena, &paths, arena_printf(arena, "%s/%s", folder, *name));
    if (paths.count)
        qsort((void *)paths.items, paths.count, sizeof *paths.items, compare_by_number);
    return paths;
}

static bool find_field(const char *text, const char *name, struct str *value)
{
    for (struct str rest = str_of(text), line; str_next_piece(&rest, '\n', &line);) {
        if (!str_take_prefix(&line, name) || !line.len || !(line.data[0] == ':' || is_blank(line.data[0])))
            continue;
        line = str_trim(line);
        str_take_prefix(&line, ":");
        *value = str_trim(line);
        return true;
    }
    return false;
}

const char *sysfs_field(struct arena *arena, const char *text, const char *name)
{
    struct str value;
    return find_field(text, name, &value) ? arena_str(arena, value) : NULL;
}

double sysfs_field_number(const char *text, const char *name)
{
    struct str value;
    struct spelled_number number;
    return find_field(text, name, &value) && number_scan(value, &number) ? number.value : NAN;
}
