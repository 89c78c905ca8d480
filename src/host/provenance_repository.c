#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "host/provenance.h"
#include "host/sysfs.h"
#include "proc/capture.h"

#include <stdlib.h>

#define GIT_TIMEOUT_SECONDS 20.0

static bool is_in_repository(struct arena *arena, const char *folder)
{
    AUTO_FREE char *resolved = realpath(folder, NULL);
    for (const char *at = resolved; at; at = text_equal(at, "/") ? NULL : path_parent(arena, at))
        if (file_exists(path_join(arena, at, ".git")))
            return true;
    return false;
}

static struct value state_of(struct arena *arena, const char *commit, struct value dirty, const char *problem)
{
    struct members state = {0};
    members_set(arena, &state, "commit", value_text(commit));
    members_set(arena, &state, "dirty", dirty);
    if (problem)
        members_set(arena, &state, "problem", value_text(problem));
    return value_map(state);
}

static struct value state_from_status(struct arena *arena, const char *status)
{
    const char *commit = sysfs_field(arena, status, "# branch.oid");
    bool dirty = false;
    for (struct str rest = str_of(status), line; str_next_piece(&rest, '\n', &line);)
        dirty |= line.len && line.data[0] != '#';
    return state_of(arena, text_equal(commit, "(initial)") ? NULL : commit, value_bool(dirty), NULL);
}

static const char *problem_of(struct arena *arena, const struct captured *git)
{
    struct str complaint = str_trim(str_of(git->err));
    complaint = str_slice(complaint, 0, str_find(complaint, "\n"));
    return complaint.len ? arena_str(arena, complaint)
                         : arena_printf(arena, "git: %s", outcome_describe(arena, &git->outcome));
}

bool provenance_of_repository(struct supervisor *supervisor, const char *folder, struct arena *arena,
                              struct value *state, struct error *err)
{
    *state = (struct value){0};
    if (!is_in_repository(arena, folder))
        return true;
    /* Without optional locks, status does not refresh the index. A file monitor would leave a daemon running. */
    const char *words[] = {
        "git", "-c", "core.fsmonitor=", "status", "--porcelain=v2", "--branch", "--untracked-files=no"};
    /* Inside a git hook, the last three name the hook's repository, not the folder's. */
    const char *env[] = {"GIT_OPTIONAL_LOCKS=0", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"};
    struct launch how = {.cwd = folder, .env = {env, COUNT_OF(env)}, .timeout = GIT_TIMEOUT_SECONDS};
    struct captured git;
    if (!capture_run(supervisor, &(struct texts){words, COUNT_OF(words)}, &how, arena, &git, err))
        return false;
    bool answered = git.outcome.ending == ENDING_EXITED && git.outcome.exit_code == 0;
    *state = answered ? state_from_status(arena, git.out)
                      : state_of(arena, NULL, (struct value){0}, problem_of(arena, &git));
    return true;
}
