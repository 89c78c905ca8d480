#include "cluster/shard_files.h"

#include "base/file.h"
#include "base/path.h"
#include "report/report.h"

#include <sys/stat.h>
#include <unistd.h>

const char *shard_moved_path(const struct shards *shards, const struct record *shard, const char *path,
                             struct arena *arena)
{
    if (!path || !*path)
        return path;
    struct str top = {path, strcspn(path, "/")};
    bool stays = str_is(top, "trials") || str_is(top, "cases") ||
                 (shard == shards->items && !str_is(top, "slurm") && !str_is(top, "shards"));
    return stays ? path
                 : arena_printf(arena, "shards/%u-of-%u/%s", shard->outline.shard.number, shard->outline.shard.count,
                                path);
}

static bool copy_link(const char *from, const char *to, size_t size, struct arena *arena, struct error *err)
{
    char *target = arena_alloc(arena, size + 1, 1);
    return (readlink(from, target, size) > 0 && symlink(target, to) == 0) ||
           FAIL_ERRNO(err, "cannot copy the link %s", from);
}

static bool copy_tree(const char *from, const char *to, struct error *err)
{
    AUTO_ARENA arena = {0};
    struct stat source, target;
    struct texts names;
    if (lstat(from, &source) != 0)
        return FAIL_ERRNO(err, "cannot read %s", from);
    bool is_there = lstat(to, &target) == 0;
    if (is_there && !(S_ISDIR(source.st_mode) && S_ISDIR(target.st_mode))) {
        error_set(err, "cannot copy %s: another shard has a file of that name", from);
        return FAIL_HINT(err, "move one of the two out of its run folder");
    }
    if (S_ISLNK(source.st_mode))
        return copy_link(from, to, (size_t)source.st_size, &arena, err);
    if (S_ISREG(source.st_mode))
        return file_copy(from, to, err) && (!(source.st_mode & S_IXUSR) || chmod(to, source.st_mode & 0777) == 0 ||
                                            FAIL_ERRNO(err, "cannot write %s", to));
    if (!S_ISDIR(source.st_mode))
        return true; /* a pipe or socket holds nothing */
    if ((!is_there && !folder_create(to, err)) || !folder_list(from, &arena, &names, err))
        return false;
    FOR_EACH (name, &names)
        if (!copy_tree(path_join(&arena, from, *name), path_join(&arena, to, *name), err))
            return false;
    return true;
}

static bool is_made_anew(const char *name)
{
    return text_equal(name, "run.json") || text_equal(name, "journal") || report_is_result_file(name);
}

bool shard_copy_files(const struct shards *shards, const struct record *shard, const char *merged_folder,
                      struct error *err)
{
    AUTO_ARENA arena = {0};
    struct texts names;
    if (!folder_list(shard->folder, &arena, &names, err))
        return false;
    FOR_EACH (name, &names) {
        const char *to = path_join(&arena, merged_folder, shard_moved_path(shards, shard, *name, &arena));
        if (!is_made_anew(*name) && (!folder_create(path_parent(&arena, to), err) ||
                                     !copy_tree(path_join(&arena, shard->folder, *name), to, err)))
            return false;
    }
    return true;
}
