/* primbench's JSON and CSV. */
#include "base/csv.h"
#include "base/number_spelling.h"
#include "extract/format_json.h"
#include "extract/format_reader.h"
#include "extract/format_text.h"

enum { NAME, BYTES, ITEMS, NOISE, TIMEOUT, MEMBER_COUNT };
static const char *const member_names[MEMBER_COUNT] = {"name", "bytes_per_second", "items_per_second", "noise_percent",
                                                       "noise_timeout"};

struct state {
    const char *table_read; /* the path of the last CSV */
};

static bool is_zero(struct value value)
{
    return value.kind == VALUE_NUMBER && value.number == 0;
}

static void add_row(struct scan *scan, const struct value *members)
{
    const char *name = value_display(&scan->scratch, members[NAME]);
    if (is_zero(members[BYTES]) && is_zero(members[ITEMS])) {
        scan_finding(scan, FINDING_MISSING, "'%s' has only zeros, as --dry writes them", name);
    } else {
        scan_key(scan, "name", value_text(name));
        scan_metric(scan, "bytes_per_second", members[BYTES], "B/s");
        scan_metric(scan, "items_per_second", members[ITEMS], "/s");
        scan_metric(scan, "noise_percent", members[NOISE], "%");
        scan_detail(scan, "noise_timeout", members[TIMEOUT], NULL);
    }
    if (members[TIMEOUT].kind == VALUE_BOOL && members[TIMEOUT].boolean)
        scan_finding(scan, FINDING_WARNING, "'%s' was still noisy when its time ran out", name);
    scan_end_row(scan);
}

static bool owns_document(struct value document)
{
    return json_has(document, "context/results_version") || json_has(document, "specializations");
}

static void read_document(struct scan *scan, struct value document)
{
    struct value general = json_at(document, "context/general"), settings = json_at(document, "context/settings");
    scan_provenance(scan, "host", value_get(general, "host_name"));
    scan_provenance(scan, "device", json_at(general, "gpu/name"));
    scan_provenance(scan, "build_type", value_get(general, "library_build_type"));
    if (value_get_bool(settings, "dry")) {
        scan_finding(scan, FINDING_MISSING, "this is a dry run (--dry), which measures nothing");
        return;
    }
    if (str_of(value_get_text(settings, "filter")).len)
        scan_finding(scan, FINDING_WARNING, "only the specializations that match --filter '%s' were run",
                     value_get_text(settings, "filter"));
    struct values specializations = value_get_list(document, "specializations");
    FOR_EACH (specialization, &specializations) {
        if (json_is_cut_off(*specialization))
            continue;
        struct value members[MEMBER_COUNT];
        for (size_t i = 0; i < MEMBER_COUNT; i++)
            members[i] = value_get(*specialization, member_names[i]);
        scan_setting(scan, "algorithm", value_get(general, "algorithm"));
        scan_setting(scan, "size", value_get(settings, "size"));
        add_row(scan, members);
    }
}

static bool owns_line(struct str line, struct arena *scratch)
{
    struct str names = str_of(text_as_name(scratch, line));
    return str_contains(names, "bytes_per_second") && str_contains(names, "noise_timeout") &&
           str_contains(names, "name");
}

static void read_record(struct scan *scan, struct csv *csv, const struct csv_record *record, struct number_style *style)
{
    if (record->count == 1 && record->is_whole) /* another program's line */
        return;
    if (record->count < csv_header(csv)->count) {
        scan_finding(scan, record->is_whole ? FINDING_MISSING : FINDING_FAILED, "the record is cut off");
        return;
    }
    FOR_EACH (cell, record)
        number_style_learn(style, *cell);
    struct value members[MEMBER_COUNT] = {spelled_text(scan, csv_cell(record, csv_column(csv, "name")))};
    for (size_t i = BYTES; i < TIMEOUT; i++) {
        AUTO_BUFFER plain = {0};
        struct str cell = csv_cell(record, csv_column(csv, member_names[i]));
        enum spelling spelling = number_respell(cell, *style, &plain);
        if (spelling == SPELLING_NUMBER)
            members[i] = spelled(scan, buffer_str(&plain));
        else if (spelling == SPELLING_AMBIGUOUS)
            scan_finding(scan, FINDING_MISSING, "%s; " NUMBER_REMEDY, number_ambiguity(&scan->scratch, cell));
        else if (i == BYTES || (cell.len && !str_ends_with(cell, "nan") && !str_is(cell, "inf")))
            scan_finding(scan, FINDING_MISSING, "%s is '%.*s', which is no number", member_names[i], STR_ARG(cell));
    }
    struct str timeout = csv_cell(record, csv_column(csv, "noise_timeout"));
    members[TIMEOUT] = value_bool(str_is(timeout, "1") || csv_names_match(timeout, str_of("true")));
    add_row(scan, members);
}

/* The CSV reader goes through the whole file by itself. */
static void read_line(struct scan *scan, struct str line)
{
    struct state *state = scan->state;
    if (state->table_read == scan->path || !owns_line(line, &scan->scratch))
        return;
    state->table_read = scan->path;
    AUTO_ARENA arena = {0};
    AUTO_ERROR problem = {0};
    struct csv *csv;
    struct csv_options options = {.columns = texts_split(&arena, "name,bytes_per_second,noise_timeout", ',')};
    struct number_style style = {0};
    bool is_open = csv_open(scan->path, &options, &arena, &csv, &problem);
    for (struct csv_record record; is_open && !scan->stopped && csv_next(csv, &record); arena_reset(&scan->scratch)) {
        scan->line_number = record.line;
        read_record(scan, csv, &record, &style);
    }
    scan->line_number = 0;
    if (!is_open || !csv_finish(csv, &problem))
        scan_finding(scan, FINDING_MISSING, "%s", problem.message);
}

const struct format format_primbench = {
    .name = "primbench",
    .value_names = "name algorithm size bytes_per_second items_per_second noise_percent noise_timeout",
    .advice = "read the file of --json-out or --csv-out",
    .state_size = sizeof(struct state),
    .needs_survey = true,
    .owns_line = owns_line,
    .read_line = read_line,
    .owns_document = owns_document,
    .read_document = read_document,
};
