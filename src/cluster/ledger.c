#include "cluster/ledger.h"

#include "base/clock.h"

#include <stdlib.h>

static int by_index(const void *a, const void *b)
{
    size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

void indices_sort_distinct(struct indices *indices)
{
    size_t kept = 0;
    if (indices->count)
        qsort(indices->items, indices->count, sizeof *indices->items, by_index);
    FOR_EACH (index, indices)
        if (!kept || indices->items[kept - 1] != *index)
            indices->items[kept++] = *index;
    indices->count = kept;
}

void ledger_add(struct ledger *ledger, const struct batch *batch, const char *id)
{
    struct arena *arena = ledger->arena;
    ARRAY_ADD(arena, &ledger->arrays,
              (struct array){arena_text(arena, id), ledger->jobs.count, batch->tasks.count, batch->first_seat,
                             batch->seats, batch->grace});
    FOR_EACH (task, &batch->tasks) {
        struct indices cases = {arena_copy(arena, task->cases.items, task->cases.count, sizeof(size_t)),
                                task->cases.count};
        FOR_EACH (index, &cases)
            ARRAY_ADD(arena, &ledger->jobs_of_case[*index], ledger->jobs.count);
        ARRAY_ADD(arena, &ledger->jobs, (struct job){{batch->number, (unsigned)(task - batch->tasks.items)}, cases});
    }
}

bool ledger_open(struct ledger *ledger, const struct record *record, struct arena *arena, struct error *err)
{
    *ledger = (struct ledger){arena, .jobs_of_case = ARENA_ARRAY(arena, struct indices, record->outline.cases.count)};
    for (unsigned number = 1, count = batch_count(record->folder); number <= count; number++) {
        AUTO_ARENA scratch = {0};
        struct batch batch;
        if (!batch_read(record->folder, number, &scratch, &batch, err) || !batch_check(&batch, &record->outline, err))
            return false;
        ledger_add(ledger, &batch, NULL);
        ledger->arrays.items[number - 1].is_inherited = true;
    }
    return true;
}

/* NULL if there is none. */
static struct job *ledger_find(const struct ledger *ledger, struct post post)
{
    if (!post.batch || post.batch > ledger->arrays.count)
        return NULL;
    const struct array *array = &ledger->arrays.items[post.batch - 1];
    return post.task < array->job_count ? &ledger->jobs.items[array->first_job + post.task] : NULL;
}

static const char *keep_text(const struct ledger *ledger, const char *kept, const char *text)
{
    return text_equal(kept, text) ? kept : arena_text(ledger->arena, text);
}

void ledger_note_queue(struct ledger *ledger, const struct queue *queue)
{
    FOR_EACH (job, &ledger->jobs)
        job->is_listed = job->is_queued = false;
    FOR_EACH (listed, &queue->jobs) {
        struct job *job = ledger_find(ledger, (struct post){listed->batch, listed->task});
        if (!job || job->is_queued)
            continue;
        struct array *array = &ledger->arrays.items[listed->batch - 1];
        array->id = keep_text(ledger, array->id, listed->array_id);
        job->id = keep_text(ledger, job->id, listed->id);
        job->state = keep_text(ledger, job->state, listed->state);
        job->wait_status = listed->wait_status;
        job->is_listed = true;
        job->is_queued = !listed->has_ended;
    }
    double now = clock_seconds();
    FOR_EACH (job, &ledger->jobs) {
        job->left_at = job->is_queued ? 0 : job->left_at > 0 ? job->left_at : now;
        job->ended_unseen |= !job->is_queued && ledger->arrays.items[job->post.batch - 1].is_inherited;
        /* Slurm forgets a job some minutes after its end, and its last word then stands. */
        if (!job->is_listed && job->left_at == now)
            job->state = NULL;
    }
    FOR_EACH (array, &ledger->arrays)
        array->is_inherited = false;
}

void ledger_note_journals(struct ledger *ledger, struct journal_states journals)
{
    FOR_EACH (journal, &journals) {
        struct job *job = ledger_find(ledger, journal->post);
        if (!job)
            continue;
        size_t number = journal->number;
        if (!job->journals.count ||
            !bsearch(&number, job->journals.items, job->journals.count, sizeof number, by_index)) {
            ARRAY_ADD(ledger->arena, &job->journals, number);
            indices_sort_distinct(&job->journals);
        }
        if (job->journals.items[job->journals.count - 1] == number)
            job->is_closed = journal->is_closed;
    }
}

struct indices ledger_open_cases(const struct ledger *ledger, const struct job *job, const struct record *record,
                                 struct arena *arena)
{
    struct indices open = {0};
    FOR_EACH (index, &job->cases) {
        const struct indices *jobs = &ledger->jobs_of_case[*index];
        if (record->cases[*index].stop.reason == STOP_NOT_YET &&
            &ledger->jobs.items[jobs->items[jobs->count - 1]] == job)
            ARRAY_ADD(arena, &open, *index);
    }
    return open;
}

struct indices ledger_journals_of(const struct ledger *ledger, const struct indices *cases, struct arena *arena)
{
    struct indices journals = {0};
    FOR_EACH (index, cases)
        FOR_EACH (job, &ledger->jobs_of_case[*index])
            FOR_EACH (journal, &ledger->jobs.items[*job].journals)
                ARRAY_ADD(arena, &journals, *journal);
    indices_sort_distinct(&journals);
    return journals;
}

size_t ledger_count_unsettled(const struct ledger *ledger, size_t first_job, size_t job_count)
{
    size_t count = 0;
    for (size_t i = first_job; i < first_job + job_count; i++)
        count += !ledger->jobs.items[i].is_settled;
    return count;
}
