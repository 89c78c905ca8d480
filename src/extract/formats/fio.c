/* fio's JSON, from 2.x on. */
#include "extract/format_json.h"
#include "extract/format_reader.h"

static bool owns_document(struct value document)
{
    return json_has(document, "fio version");
}

/* 3.x has clat_ns where 2.x has clat, in microseconds. A latency that is switched off reads 0. */
static void add_latency(struct scan *scan, const char *name, struct value side, const char *kind, const char *figure)
{
    struct value in_ns = json_at(side, arena_printf(&scan->scratch, "%s_ns/%s", kind, figure));
    struct value in_us = json_at(side, arena_printf(&scan->scratch, "%s/%s", kind, figure));
    if (in_ns.kind == VALUE_NUMBER && in_ns.number > 0)
        scan_metric(scan, name, in_ns, "ns");
    else if (in_us.kind == VALUE_NUMBER && in_us.number > 0)
        scan_metric(scan, name, in_us, "us");
}

static void read_direction(struct scan *scan, struct value job, const char *direction)
{
    struct value side = value_get(job, direction);
    if (value_get_number(side, "io_bytes", 0) <= 0 && value_get_number(side, "iops", 0) <= 0)
        return;
    scan_key(scan, "name", value_get(job, "jobname"));
    scan_key(scan, "direction", value_text(direction));
    scan_key(scan, "client", value_get(job, "hostname"));
    scan_namesake(scan, str_of(value_display(&scan->scratch, value_get(job, "jobname"))), "group",
                  value_get(job, "groupid"));
    if (json_has(side, "bw_bytes"))
        scan_metric(scan, "bytes_per_second", value_get(side, "bw_bytes"), "B/s");
    else
        scan_metric(scan, "bytes_per_second", value_get(side, "bw"), "KiB/s");
    scan_metric(scan, "iops", value_get(side, "iops"), "/s");
    add_latency(scan, "completion_latency", side, "clat", "mean");
    add_latency(scan, "p99_completion_latency", side, "clat", "percentile/99.000000");
    add_latency(scan, "latency", side, "lat", "mean");
    add_latency(scan, "p99_latency", side, "lat", "percentile/99.000000");
    scan_end_row(scan);
}

static void read_document(struct scan *scan, struct value document)
{
    static const char *const directions[] = {"read", "write", "trim", "mixed"};
    scan_provenance(scan, "version", value_get(document, "fio version"));
    struct values jobs = value_get_list(document, json_has(document, "jobs") ? "jobs" : "client_stats");
    FOR_EACH (job, &jobs) {
        const char *name = value_display(&scan->scratch, value_get(*job, "jobname"));
        if (json_is_cut_off(*job) || text_equal(name, "All clients"))
            continue;
        double error = value_get_number(*job, "error", 0);
        if (error != 0)
            scan_finding(scan, FINDING_FAILED, "the job '%s' ended with error %g", name, error);
        for (size_t i = 0; i < COUNT_OF(directions); i++)
            read_direction(scan, *job, directions[i]);
    }
}

const struct format format_fio = {
    .name = "fio",
    .value_names = "name direction client bytes_per_second iops completion_latency p99_completion_latency latency "
                   "p99_latency",
    .advice = "run fio with --output-format=json",
    .owns_document = owns_document,
    .read_document = read_document,
};
