#include "store/load.h"

#include "base/file.h"
#include "base/path.h"
#include "store/journal.h"
#include "store/store.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHUNK = 256 << 10, MAX_WARNINGS = 10 };

/* When a trial ended, but never before one that is known to be earlier: clocks get set back. */
struct ending {
    int64_t ns;
    size_t position;
    struct trial *trial;
};

struct loader {
    struct record *record;
    struct arena arena, line_arena;
    ARRAY_OF(struct ending) endings;
    int64_t latest_ns;
    bool has_shared;
    size_t problems;
    struct {
        unsigned writer;
        size_t line;        /* in the file */
        size_t last_number; /* of the last good line */
        bool after_damage;
        int64_t ns;
    } journal;
};

static void loader_release(struct loader *loader)
{
    arena_release(&loader->arena);
    arena_release(&loader->line_arena);
}

static void add_warning(struct record *record, const char *text)
{
    record_apply(record, &(struct event){EVENT_NOTE, .note = {NOTE_WARNING, text}});
}

static void warn_of_line(struct loader *loader, const char *what, const char *why)
{
    if (++loader->problems <= MAX_WARNINGS)
        add_warning(loader->record,
                    arena_printf(&loader->arena,
                                 "Line %zu of journal/%u.jsonl %s%s. Restore the file from a copy if you have one.",
                                 loader->journal.line, loader->journal.writer, what, why));
}

static void apply_line(struct loader *loader, const struct line *line)
{
    if (line->kind == LINE_WRITER && line->writer.is_shared) {
        loader->has_shared = true;
        loader->journal.ns = 0;
    }
    if (line->kind != LINE_EVENT)
        return;
    struct record *record = loader->record;
    record_apply(record, &line->event);
    if (line->event.kind != EVENT_TRIAL)
        return;
    struct trial *trial = record->trials.items[record->trials.count - 1];
    trial->writer = loader->journal.writer;
    loader->journal.ns = trial->ended_ns > loader->journal.ns ? trial->ended_ns : loader->journal.ns;
    loader->latest_ns = loader->journal.ns > loader->latest_ns ? loader->journal.ns : loader->latest_ns;
    ARRAY_ADD(&loader->arena, &loader->endings, (struct ending){loader->journal.ns, loader->endings.count, trial});
}

static void read_line(struct loader *loader, struct str text, bool has_end)
{
    AUTO_ERROR problem = {0};
    struct line line;
    loader->journal.line++;
    arena_reset(&loader->line_arena);
    if (!str_trim(text).len)
        return;
    if (!format_read_line(text, &loader->line_arena, &line, &problem) ||
        (line.kind == LINE_EVENT && !format_check_event(&line.event, &loader->record->outline, &problem))) {
        if (has_end)
            warn_of_line(loader, "is damaged and was left out: ", problem.message);
        loader->journal.after_damage = true;
        return;
    }
    if (line.number <= loader->journal.last_number) {
        warn_of_line(loader, "is repeated or out of order, and was left out", "");
        return;
    }
    if (line.number > loader->journal.last_number + 1 && !loader->journal.after_damage)
        warn_of_line(loader, "follows a gap: lines are missing before it", "");
    loader->journal.last_number = line.number;
    loader->journal.after_damage = false;
    apply_line(loader, &line);
}

/* Reads the whole lines of text and keeps the rest. Its first known bytes hold no line end. */
static void drain_lines(struct loader *loader, struct buffer *text, size_t known)
{
    char *start = text->data, *stop = text->data + text->len;
    for (char *from = start + known, *end; (end = memchr(from, '\n', (size_t)(stop - from))); from = start = end + 1)
        read_line(loader, (struct str){start, (size_t)(end - start)}, true);
    if (start > text->data)
        memmove(text->data, start, (size_t)(stop - start));
    /* What is left of a line beyond the limit then fails its checksum. */
    buffer_set_len(text, stop - start > JOURNAL_LONGEST_LINE ? 1 : (size_t)(stop - start));
}

static bool read_journal(struct loader *loader, size_t number, struct error *err)
{
    const char *path = journal_path(&loader->arena, loader->record->folder, number, "jsonl");
    AUTO_CLOSE int fd = regular_file_open(path, err);
    if (fd < 0)
        return false;
    loader->journal = (__typeof__(loader->journal)){.writer = (unsigned)number, .ns = loader->latest_ns};
    AUTO_BUFFER text = {0};
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(&text, CHUNK), CHUNK)));) {
        if (got < 0)
            return FAIL_ERRNO(err, "cannot read %s", path);
        size_t known = text.len;
        buffer_set_len(&text, known + (size_t)got);
        drain_lines(loader, &text, known);
    }
    buffer_set_len(&text, text.len);
    read_line(loader, buffer_str(&text), false);
    return true;
}

static int by_ending(const void *a, const void *b)
{
    const struct ending *left = a, *right = b;
    if (left->ns != right->ns)
        return left->ns < right->ns ? -1 : 1;
    return (left->position > right->position) - (left->position < right->position);
}

static void interleave_trials(struct loader *loader)
{
    struct record *record = loader->record;
    qsort(loader->endings.items, loader->endings.count, sizeof *loader->endings.items, by_ending);
    for (size_t i = 0; i < record->outline.cases.count; i++)
        record->cases[i].trials.count = 0;
    for (size_t i = 0; i < loader->endings.count; i++) {
        record->trials.items[i] = loader->endings.items[i].trial;
        struct indices *of_case = &record->cases[record->trials.items[i]->case_index].trials;
        of_case->items[of_case->count++] = i;
    }
}

bool load_journals(struct record *record, struct error *err)
{
    CLEANUP(loader_release) struct loader loader = {.record = record};
    struct indices numbers;
    if (!journal_list(record->folder, &loader.arena, &numbers, err))
        return false;
    size_t expected = 1;
    FOR_EACH (number, &numbers) {
        if (*number != expected && ++loader.problems <= MAX_WARNINGS)
            add_warning(record, arena_printf(&loader.arena,
                                             "journal/%zu.jsonl is missing, with any trials that it held. Restore it "
                                             "from a copy if you have one.",
                                             expected));
        if (!read_journal(&loader, *number, err))
            return false;
        expected = *number + 1;
    }
    if (loader.problems > MAX_WARNINGS)
        add_warning(record, arena_printf(&loader.arena, "The journal is damaged in %zu more places.",
                                         loader.problems - MAX_WARNINGS));
    if (loader.has_shared && loader.endings.count)
        interleave_trials(&loader);
    return true;
}

bool load_run_file(const char *folder, struct record *record, struct error *err)
{
    record->folder = arena_text(&record->arena, folder);
    const char *path = path_join(&record->arena, folder, "run.json");
    if (!file_exists(path) && (errno == ENOENT || errno == ENOTDIR)) {
        error_set(err, "%s is not a run folder: %s", folder,
                  file_exists(folder) ? "it has no run.json" : "it does not exist");
        err->is_usage = true;
        return FAIL_HINT(err, "name the folder that a run wrote, such as assay-runs/NAME/latest");
    }
    AUTO_CLOSE int fd = regular_file_open(path, err);
    AUTO_BUFFER text = {0};
    return fd >= 0 && file_read(path, LARGEST_RUN_FILE, &text, err) &&
           format_read_run(buffer_str(&text), path, record, err);
}

bool store_load(const char *folder, struct record *record, struct error *err)
{
    return load_run_file(folder, record, err) && load_journals(record, err);
}
