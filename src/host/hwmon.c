#include "base/file.h"
#include "base/number.h"
#include "host/device.h"
#include "host/sysfs.h"

enum { LONGEST_READING = 4096 };

const char *hwmon_find_temperature(struct arena *arena, const char *folder, const char *label)
{
    struct texts labels = sysfs_numbered(arena, folder, "temp", "_label");
    FOR_EACH (path, &labels)
        if (str_starts_with(str_of(sysfs_text(arena, "%s", *path)), label))
            return arena_printf(arena, "%.*s_input", (int)(strlen(*path) - strlen("_label")), *path);
    return NULL;
}

bool hwmon_read_temperature(const char *path, double *celsius, struct error *err)
{
    AUTO_ARENA arena = {0};
    AUTO_BUFFER text = {0};
    double thousandths;
    if (!file_read(sysfs_path(&arena, path), LONGEST_READING, &text, err))
        return false;
    if (!number_parse(str_trim(buffer_str(&text)), &thousandths))
        return FAIL(err, "%s holds no temperature", path);
    *celsius = thousandths / 1000;
    return true;
}
