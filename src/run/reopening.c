#include "run/reopening.h"

#include "base/file.h"
#include "base/path.h"

#include <fcntl.h>
#include <unistd.h>

enum { LARGEST_SCRIPT = 1 << 20 };

static bool names_a_log(struct str text)
{
    static const char *const names[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_contains(text, names[i]))
            return true;
    return false;
}

static bool starts_as_a_script(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char start[2];
    return fd >= 0 && read(fd, start, sizeof start) == sizeof start && memcmp(start, "#!", sizeof start) == 0;
}

static bool file_names_a_log(const char *path)
{
    AUTO_BUFFER text = {0};
    AUTO_ERROR unreadable = {0};
    return file_is_regular(path) && file_read(path, LARGEST_SCRIPT, &text, &unreadable) &&
           names_a_log(buffer_str(&text));
}

bool recipe_reopens_logs(const struct recipe *recipe)
{
    AUTO_ARENA arena = {0};
    FOR_EACH (word, &recipe->command.argv) {
        const char *extension = strrchr(*word, '.');
        if (names_a_log(str_of(*word)) || (extension && str_is_among(str_of(extension), ".sh .bash .py") &&
                                           file_names_a_log(path_join(&arena, recipe->command.cwd, *word))))
            return true;
    }
    FOR_EACH (program, &recipe->programs)
        if (starts_as_a_script(*program) && file_names_a_log(*program))
            return true;
    return false;
}
