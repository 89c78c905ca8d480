/* Drives one slot by the words of its command line, and prints each outcome as a line of JSON.
 *
 * NAME=VALUE sets up the next launch (arg= adds a word). `start` launches it, `wait` collects it, and `run` does both.
 * `stop=GRACE`, `suspend`, `continue` and `close` do as they say; `pause` waits for a line on stdin.
 */
#include "base/clock.h"
#include "base/json_writer.h"
#include "proc/capture.h"
#include "proc/counters.h"

#include <stdio.h>
#include <stdlib.h>

struct driver {
    struct arena arena;
    struct supervisor *supervisor;
    struct slot *slot;
    struct launch launch;
};

static struct output parse_output(const char *text)
{
    if (text_equal(text, "drain") || text_equal(text, "inherit"))
        return (struct output){text[0] == 'd' ? OUTPUT_DRAIN : OUTPUT_INHERIT};
    return text[0] == '+' ? (struct output){OUTPUT_APPEND, text + 1, true} : (struct output){OUTPUT_FILE, text, true};
}

static bool set_option(struct launch *launch, struct arena *arena, struct str name, const char *value)
{
    uint64_t count = strtoull(value, NULL, 10);
    if (str_is(name, "arg"))
        ARRAY_ADD(arena, &launch->argv, value);
    else if (str_is(name, "env"))
        ARRAY_ADD(arena, &launch->env, value);
    else if (str_is(name, "cpu"))
        ARRAY_ADD(arena, &launch->cpus, count);
    else if (str_is(name, "program"))
        launch->program = value;
    else if (str_is(name, "cwd"))
        launch->cwd = value;
    else if (str_is(name, "stdin"))
        launch->stdin_path = value;
    else if (str_is(name, "out") || str_is(name, "err"))
        *(name.data[0] == 'o' ? &launch->out : &launch->err) = parse_output(value);
    else if (str_is(name, "timeout"))
        launch->timeout = strtod(value, NULL);
    else if (str_is(name, "memory"))
        launch->memory = count;
    else if (str_is(name, "max_output"))
        launch->max_output = count;
    else if (str_is(name, "padding"))
        launch->env_padding = count;
    else if (str_is(name, "counters"))
        launch->counters = (unsigned)count;
    else if (str_is(name, "nice"))
        launch->nice = (int)strtol(value, NULL, 10);
    else if (str_is(name, "keep"))
        launch->keep_leftovers = count;
    else if (str_is(name, "numa"))
        launch->has_numa_node = true, launch->numa_node = (unsigned)count;
    else if (str_is(name, "builtin"))
        launch->builtin = count ? BUILTIN_PRESS_MEMORY : BUILTIN_BURN_CPU, launch->builtin_bytes = count;
    else
        return false;
    return true;
}

static void print_outcome(struct arena *arena, const struct outcome *outcome)
{
    AUTO_BUFFER line = {0};
    struct json_writer json = {.out = &line};
    json_open_object(&json, NULL);
    json_put_text(&json, "ending", outcome_describe(arena, outcome));
    json_put_text(&json, "memory_method", outcome->memory_method);
    json_put_bool(&json, "left_running", outcome->left_running);
    json_put_bool(&json, "was_suspended", outcome->was_suspended);
#define PUT(name) json_put_number(&json, #name, outcome->name)
    PUT(wall), PUT(user), PUT(sys), PUT(queue_wait), PUT(steal), PUT(throttled), PUT(max_rss), PUT(stdout_bytes);
    PUT(stderr_bytes), PUT(faults), PUT(switches), PUT(signal);
    json_open_array(&json, "counters");
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        json_put_number(&json, NULL, outcome->counters[i]);
    json_close_array(&json);
    json_close_object(&json);
    puts(buffer_text(&line));
}

static bool start(struct driver *driver, struct error *err)
{
    struct launch launch = driver->launch;
    driver->launch = (struct launch){0};
    return slot_launch(driver->slot, &launch, err);
}

static bool collect(struct driver *driver, struct outcome *outcome, struct error *err)
{
    for (bool ended = false; !ended;)
        if (!slot_wait(driver->slot, -1, -1, &ended, outcome, err))
            return false;
    return true;
}

static bool wait_and_print(struct driver *driver, struct error *err)
{
    struct outcome outcome;
    if (!collect(driver, &outcome, err))
        return false;
    print_outcome(&driver->arena, &outcome);
    return true;
}

/* Prints what bench/floor.c prints, for comparison. */
static bool repeat(struct driver *driver, unsigned long count, struct error *err)
{
    double began = clock_seconds(), reported = 0;
    struct outcome outcome;
    for (unsigned long i = 0; i < count; i++) {
        if (!slot_launch(driver->slot, &driver->launch, err) || !collect(driver, &outcome, err))
            return false;
        reported += outcome.wall;
    }
    printf("{\"per_launch\": %g, \"mean\": %g}\n", (clock_seconds() - began) / (double)count, reported / (double)count);
    return true;
}

static bool capture(struct driver *driver, struct error *err)
{
    const char *out;
    return capture_output(driver->supervisor, &driver->launch.argv, &driver->launch, &driver->arena, &out, err) &&
           fputs(out, stdout) >= 0;
}

static bool perform(struct driver *driver, const char *word, struct error *err)
{
    struct str name = {word, strcspn(word, "=")};
    const char *value = word + name.len + (word[name.len] == '=');
    if (str_is(name, "run") || str_is(name, "start"))
        return start(driver, err) && (str_is(name, "start") || wait_and_print(driver, err));
    if (str_is(name, "wait"))
        return wait_and_print(driver, err);
    if (str_is(name, "repeat"))
        return repeat(driver, strtoul(value, NULL, 10), err);
    if (str_is(name, "capture"))
        return capture(driver, err);
    if (str_is(name, "pause"))
        return getchar() != EOF || FAIL(err, "stdin ended");
    if (str_is(name, "stop")) {
        slot_stop(driver->slot, strtod(value, NULL));
    } else if (str_is(name, "suspend") || str_is(name, "continue")) {
        supervisor_suspend(driver->supervisor, word[0] == 's');
    } else if (str_is(name, "close")) {
        slot_close(driver->slot);
        driver->slot = NULL;
        puts("{}");
    } else if (str_is(name, "why_no_counters")) {
        const char *reason = counter_unavailable_reason(&driver->arena, COUNTER_INSTRUCTIONS);
        puts(reason ? reason : "");
    } else if (!set_option(&driver->launch, &driver->arena, name, value)) {
        return FAIL(err, "unknown word %s", word);
    }
    return true;
}

int main(int argc, char **argv)
{
    AUTO_ERROR err = {0};
    struct driver driver = {0};
    bool ok = supervisor_start(&driver.supervisor, &err) && slot_open(driver.supervisor, &driver.slot, &err);
    for (int i = 1; ok && i < argc; i++) {
        ok = perform(&driver, argv[i], &err);
        fflush(stdout);
    }
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    slot_close(driver.slot);
    supervisor_end(driver.supervisor);
    arena_release(&driver.arena);
    return !ok;
}
