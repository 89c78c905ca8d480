/* Hands src/host to tests/cli/test_host.py, and prints JSON:
 *
 *     host cpus|allowed TEXT;  host numa NODE;  host cold PATH;  host machine;  host repository FOLDER
 *     host noise SECONDS...;  host sensors NAME,...|energy [CHANGE...]
 *
 * The last watches until stdin ends. It prints a line when it is ready, and takes a sample for each line it gets. */
#include "host/cache.h"
#include "host/cpus.h"
#include "host/noise_floor.h"
#include "host/provenance.h"
#include "host/sensors.h"
#include "model/value_json.h"

#include <stdio.h>
#include <stdlib.h>

static void put_temperature(struct json_writer *json, const struct sensors *sensors)
{
    AUTO_ERROR err = {0};
    struct temperature_range range;
    if (!sensors_read_temperature(sensors, &range, &err)) {
        json_put_text(json, "temperature_error", err.message);
        return;
    }
    json_put_number(json, "lowest", range.lowest);
    json_put_number(json, "highest", range.highest);
    json_put_text(json, "hottest", range.hottest);
}

static bool watch(struct json_writer *json, struct arena *arena, const char *list, const struct texts *env,
                  struct error *err)
{
    struct sensors *sensors;
    struct texts names = texts_split(arena, list, ',');
    if (!(text_equal(list, "energy") ? sensors_open_for_energy(env, arena, &sensors, err)
                                     : sensors_open(&names, env, arena, &sensors, err)))
        return false;
    json_put_value(json, "devices", value_map(sensors_describe(sensors, arena)));
    put_temperature(json, sensors);
    struct sensor_watch *watch = sensor_watch_start(sensors, arena);
    while (puts("ready") >= 0 && fflush(stdout) == 0 && getchar() != EOF)
        sensor_watch_sample(watch);
    struct sensor_report report = sensor_watch_finish(watch);
    json_put_members(json, "readings", &report.devices);
    json_put_text(json, "throttled", report.throttled);
    json_put_number(json, "energy", report.energy);
    return true;
}

static bool put_cpus(struct json_writer *json, struct arena *arena, bool any, const char *text, struct error *err)
{
    struct indices cpus;
    if (!(any ? cpus_parse : cpus_parse_allowed)(text, arena, &cpus, err))
        return false;
    json_put_text(json, "text", cpus_text(arena, &cpus));
    json_open_array(json, "cpus");
    FOR_EACH (cpu, &cpus)
        json_put_number(json, NULL, (double)*cpu);
    json_close_array(json);
    return true;
}

static bool put_cold(struct json_writer *json, struct arena *arena, const char *path, struct error *err)
{
    struct cache_remainder stayed = {0};
    bool dropped = cache_drop(path, arena, &stayed, err);
    json_put_number(json, "bytes", (double)stayed.bytes);
    json_put_text(json, "reason", stayed.reason);
    return dropped;
}

static bool put_repository(struct json_writer *json, struct arena *arena, const char *folder, struct error *err)
{
    struct supervisor *supervisor = NULL;
    struct value state = {0};
    bool read = supervisor_start(&supervisor, err) && provenance_of_repository(supervisor, folder, arena, &state, err);
    supervisor_end(supervisor);
    json_put_value(json, "state", state);
    return read;
}

static bool put_noise(struct json_writer *json, struct arena *arena, const struct texts *words)
{
    struct numbers timings = {0};
    for (size_t i = 2; i < words->count; i++)
        ARRAY_ADD(arena, &timings, strtod(words->items[i], NULL));
    struct noise_floor noise = noise_floor_of(&timings);
    json_put_number(json, "spread", noise.spread);
    json_put_number(json, "detectable", noise.detectable);
    return true;
}

static bool answer(struct json_writer *json, struct arena *arena, const struct texts *words, struct error *err)
{
    const char *verb = words->items[1], *operand = words->items[2];
    if (text_equal(verb, "cpus") || text_equal(verb, "allowed"))
        return put_cpus(json, arena, text_equal(verb, "cpus"), operand, err);
    if (text_equal(verb, "noise"))
        return put_noise(json, arena, words);
    if (text_equal(verb, "numa"))
        return numa_check_node((unsigned)strtoul(operand, NULL, 10), err);
    if (text_equal(verb, "cold"))
        return put_cold(json, arena, operand, err);
    if (text_equal(verb, "repository"))
        return put_repository(json, arena, operand, err);
    if (text_equal(verb, "sensors"))
        return watch(json, arena, operand, &(struct texts){words->items + 3, words->count - 3}, err);
    json_put_value(json, "machine", value_map(provenance_of_machine(arena)));
    return true;
}

int main(int argc, char **argv)
{
    AUTO_ARENA arena = {0};
    AUTO_BUFFER out = {0};
    AUTO_ERROR err = {0};
    struct json_writer json = {.out = &out};
    json_open_object(&json, NULL);
    if (!answer(&json, &arena, &(struct texts){(const char **)argv, (size_t)argc}, &err))
        json_put_text(&json, "error", arena_printf(&arena, "%s; %s", err.message, err.hint ? err.hint : ""));
    json_close_object(&json);
    puts(buffer_text(&out));
    return 0;
}
