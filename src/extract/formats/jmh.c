/* The Java Microbenchmark Harness, with -rf json. */
#include "extract/format_json.h"
#include "extract/format_reader.h"
#include "extract/format_text.h"

static bool owns_document(struct value document)
{
    struct value first = json_item(document, 0);
    return json_has(first, "jmhVersion") || (json_has(first, "benchmark") && json_has(first, "mode"));
}

static void add_row(struct scan *scan, struct value benchmark, struct value score)
{
    const char *unit = value_display(&scan->scratch, json_at(benchmark, "primaryMetric/scoreUnit"));
    scan_key(scan, "name", value_get(benchmark, "benchmark"));
    scan_key(scan, "mode", value_get(benchmark, "mode"));
    struct members parameters = value_get_map(benchmark, "params");
    FOR_EACH (parameter, &parameters)
        scan_key(scan, scan_user_name(scan, parameter->name, "parameter"), respelled(scan, parameter->value));
    scan_setting(scan, "jmh_threads", value_get(benchmark, "threads"));
    scan_metric(scan, word_is_unit_of(str_of(unit), DIMENSION_RATE) ? "ops_per_second" : "time", score, unit);
    scan_end_row(scan);
}

/* In sample mode, an iteration is a list of [value, count]. JMH's score is their mean. */
static struct value histogram_mean(struct value histogram)
{
    double sum = 0, total = 0;
    FOR_EACH (bin, &histogram.list) {
        struct value value = json_item(*bin, 0), count = json_item(*bin, 1);
        if (value.kind == VALUE_NUMBER && count.kind == VALUE_NUMBER) {
            sum += value.number * count.number;
            total += count.number;
        }
    }
    return total > 0 ? value_number(sum / total) : (struct value){0};
}

static void read_benchmark(struct scan *scan, struct value benchmark)
{
    struct value metric = value_get(benchmark, "primaryMetric");
    struct values forks = value_get_list(metric, json_has(metric, "rawData") ? "rawData" : "rawDataHistogram");
    size_t rows_before = scan->rows;
    FOR_EACH (fork, &forks)
        for (size_t i = 0; fork->kind == VALUE_LIST && i < fork->list.count; i++) {
            struct value iteration = fork->list.items[i];
            add_row(scan, benchmark, iteration.kind == VALUE_LIST ? histogram_mean(iteration) : iteration);
        }
    if (scan->rows == rows_before)
        add_row(scan, benchmark, value_get(metric, "score"));
}

static void read_document(struct scan *scan, struct value document)
{
    FOR_EACH (benchmark, &document.list) {
        scan_provenance(scan, "version", value_get(*benchmark, "jmhVersion"));
        scan_provenance(scan, "jdk", value_get(*benchmark, "jdkVersion"));
        if (json_has(*benchmark, "primaryMetric") && !json_is_cut_off(*benchmark))
            read_benchmark(scan, *benchmark);
    }
}

const struct format format_jmh = {
    .name = "jmh",
    .value_names = "name mode ops_per_second time",
    .advice = "run JMH with -rf json -rff FILE, and read that file",
    .owns_document = owns_document,
    .read_document = read_document,
};
