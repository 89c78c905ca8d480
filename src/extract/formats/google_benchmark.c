/* Google Benchmark: its JSON, and the table that it prints by default. */
#include "extract/format_json.h"
#include "extract/format_reader.h"
#include "extract/format_text.h"

/* The console and old JSON mark an aggregate only by its name. One benchmark's stand together, start with NAME_mean,
 * and have the same iterations. */
struct aggregates {
    struct memo stem; /* "NAME_" */
    double iterations;
};

struct state {
    struct aggregates aggregates;
    struct memo held; /* a line of the table that waits for the next, which tells whether it is an aggregate */
    bool in_table;
};

static bool is_aggregate(struct scan *scan, struct str name, double iterations, struct str next_name)
{
    struct aggregates *aggregates = &((struct state *)scan->state)->aggregates;
    struct str stem = aggregates->stem.text;
    if (stem.len && str_equal(str_slice(name, 0, stem.len), stem) && iterations == aggregates->iterations)
        return true;
    stem = str_slice(name, 0, str_ends_with(name, "_mean") ? name.len - strlen("mean") : 0);
    struct str next = str_equal(str_slice(next_name, 0, stem.len), stem) ? str_skip(next_name, stem.len) : stem;
    bool starts = stem.len && (str_is(next, "median") || str_is(next, "stddev"));
    memo_set(&scan->arena, &aggregates->stem, starts ? stem : (struct str){0});
    aggregates->iterations = iterations;
    return starts || str_ends_with(name, "_BigO") || str_ends_with(name, "_RMS");
}

static bool owns_document(struct value document)
{
    struct value first = json_item(value_get(document, "benchmarks"), 0);
    return json_has(document, "context/num_cpus") || json_has(first, "real_time") || json_has(first, "run_type");
}

/* Counters stand among the built-in members, and may repeat their names. */
static void add_counters(struct scan *scan, struct value element)
{
    static const char *const built_in[] = {"family_index",     "per_family_instance_index",
                                           "repetitions",      "repetition_index",
                                           "threads",          "iterations",
                                           "real_time",        "cpu_time",
                                           "bytes_per_second", "items_per_second"};
    FOR_EACH (member, &element.map) {
        struct str name = str_of(member->name);
        const char *own = str_take_prefix(&name, JSON_REPEAT_MARK)
                              ? arena_printf(&scan->scratch, "counter_%s", name.data)
                              : scan_user_name(scan, member->name, "counter");
        if (member->value.kind == VALUE_NUMBER && name_position(built_in, COUNT_OF(built_in), member->name) == NO_INDEX)
            scan_plain_metric(scan, own, member->value, NULL, str_ends_with(name, "_per_second"));
    }
}

static void read_element(struct scan *scan, struct value element)
{
    const char *name = value_display(&scan->scratch, value_get(element, "name"));
    const char *unit =
        json_has(element, "time_unit") ? value_display(&scan->scratch, json_at(element, "time_unit")) : "ns";
    if (value_get_bool(element, "error_occurred")) {
        scan_finding(scan, FINDING_FAILED, "%s failed: %s", name,
                     value_display(&scan->scratch, value_get(element, "error_message")));
    } else if (!value_get_bool(element, "skipped") && json_has(element, "real_time")) {
        scan_key(scan, "name", value_text(name));
        scan_metric(scan, "time", value_get(element, "real_time"), unit);
        scan_metric(scan, "cpu_time", value_get(element, "cpu_time"), unit);
        scan_metric(scan, "bytes_per_second", value_get(element, "bytes_per_second"), "B/s");
        scan_metric(scan, "items_per_second", value_get(element, "items_per_second"), "/s");
        add_counters(scan, element);
        scan_detail(scan, "iterations", value_get(element, "iterations"), NULL);
        scan_detail(scan, "label", value_text(value_get_text(element, "label")), NULL);
        scan_end_row(scan);
    }
}

static void read_document(struct scan *scan, struct value document)
{
    scan_mark(scan, scan->path);
    scan_provenance(scan, "host", json_at(document, "context/host_name"));
    scan_provenance(scan, "cpus", json_at(document, "context/num_cpus"));
    scan_provenance(scan, "cpu_scaling", json_at(document, "context/cpu_scaling_enabled"));
    scan_provenance(scan, "version", json_at(document, "context/library_version"));
    scan_provenance(scan, "build_type", json_at(document, "context/library_build_type"));
    struct value elements = value_get(document, "benchmarks"), element;
    for (size_t i = 0; elements.kind == VALUE_LIST && i < elements.list.count; i++) {
        element = json_item(elements, i);
        const char *type = value_get_text(element, "run_type");
        bool is_sample = type ? !text_equal(type, "aggregate")
                              : !is_aggregate(scan, str_of(value_get_text(element, "name")),
                                              value_get_number(element, "iterations", 0),
                                              str_of(value_get_text(json_item(elements, i + 1), "name")));
        if (is_sample && !json_is_cut_off(element))
            read_element(scan, element);
    }
}

static bool owns_line(struct str line, struct arena *scratch)
{
    if (!str_contains(line, "Iterations"))
        return false;
    struct words words = words_of(scratch, line);
    return str_is(words.items[0], "Benchmark") && str_is(word_at(&words, 1), "Time") &&
           str_is(word_at(&words, 2), "CPU");
}

/* The position of "TIME unit CPU unit ITERATIONS" after a name, which may hold blanks; or 0. */
static size_t find_times(const struct words *words)
{
    for (size_t i = 1; i + 4 < words->count; i++)
        if (is_digit(words->items[i].data[0]) && is_digit(words->items[i + 2].data[0]) &&
            word_is_count(words->items[i + 4]) && word_is_unit_of(words->items[i + 1], DIMENSION_TIME))
            return i;
    return 0;
}

/* "1.5G/s" or "1.5Gi/s". The steps are of 1024 for bytes, whether or not the "i" is there. */
static void add_rate(struct scan *scan, struct str line, const char *name, bool is_bytes)
{
    struct str rest = text_after(line, arena_printf(&scan->scratch, " %s=", name)), word;
    struct spelled_number number;
    size_t len = str_next_word(&rest, &word) && str_ends_with(word, "/s") ? number_scan(word, &number) : 0;
    static const char steps[] = "/KMGT";
    const char *step = len ? strchr(steps, word.data[len] == 'k' ? 'K' : word.data[len]) : NULL;
    if (!step)
        return;
    int power = (int)(step - steps);
    static const char *const byte_units[] = {"B/s", "KiB/s", "MiB/s", "GiB/s", "TiB/s"};
    struct value rate = spelled(scan, str_slice(word, 0, len));
    scan_metric(scan, name, is_bytes ? rate : value_shifted(rate, 3 * power), is_bytes ? byte_units[power] : "/s");
}

static void read_held_line(struct scan *scan, struct str next_name)
{
    struct state *state = scan->state;
    struct str line = state->held.text;
    struct words words = words_of(&scan->scratch, line);
    size_t at = find_times(&words);
    struct value iterations = spelled(scan, word_at(&words, at + 4));
    if (!at || is_aggregate(scan, words_before(&words, at), iterations.number, next_name))
        return;
    scan_key(scan, "name", spelled_text(scan, words_before(&words, at)));
    scan_metric(scan, "time", spelled(scan, words.items[at]), arena_str(&scan->scratch, words.items[at + 1]));
    scan_metric(scan, "cpu_time", spelled(scan, words.items[at + 2]), arena_str(&scan->scratch, words.items[at + 3]));
    add_rate(scan, line, "bytes_per_second", true);
    add_rate(scan, line, "items_per_second", false);
    scan_detail(scan, "iterations", iterations, NULL);
    scan_end_row(scan);
}

static void read_line(struct scan *scan, struct str line)
{
    struct state *state = scan->state;
    state->in_table |= owns_line(line, &scan->scratch);
    if (!state->in_table ||
        scan_has_mark(scan, scan->path)) /* for JSON in this file, which has the same results, with more digits */
        return;
    struct words words = words_of(&scan->scratch, line);
    size_t at = find_times(&words);
    if (str_contains(line, " ERROR OCCURRED: ")) {
        scan_failure_line(scan, FINDING_FAILED, line);
    } else if (at) {
        read_held_line(scan, words_before(&words, at));
        memo_set(&scan->arena, &state->held, line);
    } else if (!scan->line_is_whole && word_is_number(word_at(&words, 1)) && !str_contains(line, "%")) {
        scan_bad_line(scan, line);
    }
}

static void finish(struct scan *scan)
{
    read_held_line(scan, (struct str){0});
}

const struct format format_google_benchmark = {
    .name = "google-benchmark",
    .value_names = "name time cpu_time bytes_per_second items_per_second iterations label",
    .advice = "check --benchmark_filter, and do not ask for aggregates only",
    .state_size = sizeof(struct state),
    .needs_survey = true,
    .owns_line = owns_line,
    .read_line = read_line,
    .owns_document = owns_document,
    .read_document = read_document,
    .finish = finish,
};
