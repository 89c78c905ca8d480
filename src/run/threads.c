/* Shares work out among the workers. The first is the calling thread, and each other gets a thread of its own. */
#include "run/runner.h"

struct sharing {
    bool (*work)(struct worker *worker, size_t index, void *context, struct error *err);
    void *context;
    size_t next, count;
};

struct shift {
    struct worker *worker;
    struct sharing *sharing;
};

static void work_through(struct worker *worker, struct sharing *sharing)
{
    struct runner *runner = worker->runner;
    while (sharing->next < sharing->count && !runner_is_stopping(runner)) {
        AUTO_ERROR err = {0};
        if (sharing->work(worker, sharing->next++, sharing->context, &err))
            continue;
        runner->halted = true;
        if (!error_is_set(&runner->error))
            error_collect(&runner->error, &err);
    }
}

static void *work_in_thread(void *argument)
{
    const struct shift *shift = argument;
    pthread_mutex_lock(&shift->worker->runner->turn);
    work_through(shift->worker, shift->sharing);
    pthread_mutex_unlock(&shift->worker->runner->turn);
    return NULL;
}

bool runner_share_out(struct runner *runner, size_t count,
                      bool (*work)(struct worker *worker, size_t index, void *context, struct error *err),
                      void *context, struct error *err)
{
    AUTO_ARENA arena = {0};
    struct sharing sharing = {.work = work, .context = context, .count = count};
    size_t started = 1;
    for (; started < runner->worker_count && started < count; started++) {
        struct shift *shift = ARENA_NEW(&arena, struct shift);
        *shift = (struct shift){&runner->workers[started], &sharing};
        if (pthread_create(&shift->worker->thread, NULL, work_in_thread, shift) != 0)
            break; /* the others do its share */
    }
    work_through(&runner->workers[0], &sharing);
    pthread_mutex_unlock(&runner->turn);
    for (size_t i = 1; i < started; i++)
        pthread_join(runner->workers[i].thread, NULL);
    pthread_mutex_lock(&runner->turn);

    bool failed = error_is_set(&runner->error);
    error_collect(err, &runner->error);
    return !failed;
}
