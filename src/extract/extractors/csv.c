/* csv: a row for each record. */
#include "base/csv.h"

#include "extract/extractor.h"

struct rule {
    bool has_no_header;
    struct indices places; /* without a header */
};

struct table {
    struct scan *scan;
    size_t width;
    size_t *places;
    struct str *values;
};

static bool prepare(struct setup *setup, struct extraction *extraction, struct error *err)
{
    struct rule *rule = extraction->rule = ARENA_NEW(setup->arena, struct rule);
    rule->has_no_header = text_equal(setup_text(setup, "header"), "false");
    extraction->plan.gives_rows = true;
    return setup_names(setup, &extraction->plan.names, &rule->places, err);
}

/* Whether the record is a row. A line without any separator is taken for a remark, such as "done". */
static bool check_width(const struct table *table, const struct csv_record *record)
{
    struct harvest *harvest = table->scan->harvest;
    size_t count = record->count, needed = 0;
    while (count > table->width && !record->items[count - 1].len)
        count--;
    for (size_t i = 0; i < table->scan->extraction->plan.names.count; i++)
        needed = table->places[i] >= needed ? table->places[i] + 1 : needed;
    if (count == 1 && table->width > 1 && record->is_whole)
        harvest_report(harvest, FINDING_WARNING, "line %zu of the CSV has only one cell, and was left out",
                       record->line);
    else if (count > table->width)
        harvest_report(harvest, FINDING_MISSING,
                       "line %zu of the CSV has %zu cells, not %zu; a cell that holds the separator needs quotes",
                       record->line, count, table->width);
    else if (count < needed || (count < table->width && !record->is_whole))
        harvest_report(harvest, FINDING_MISSING, "line %zu of the CSV has %zu cells, not %zu%s", record->line, count,
                       needed > table->width ? needed : table->width, record->is_whole ? "" : "; it may be cut off");
    else
        return true;
    return false;
}

static bool is_total(const struct csv_record *record)
{
    return csv_names_match(record->items[0], str_of("total")) || csv_names_match(record->items[0], str_of("sum"));
}

static void read_records(struct scan *scan, struct csv *csv)
{
    const struct rule *rule = scan->extraction->rule;
    const struct texts *names = &scan->extraction->plan.names;
    struct table table = {scan, csv_header(csv)->count, ARENA_ARRAY(scan->arena, size_t, names->count),
                          ARENA_ARRAY(scan->arena, struct str, names->count)};
    for (size_t i = 0; i < names->count; i++)
        table.places[i] = rule->has_no_header ? rule->places.items[i] : csv_column(csv, names->items[i]);
    if (csv_separator(csv) != ',')
        harvest_trust_neighbours(scan->harvest);

    bool ends_with_total = false;
    for (struct csv_record record; csv_next(csv, &record);) {
        table.width = table.width ? table.width : record.count;
        if (!check_width(&table, &record))
            continue;
        ends_with_total = is_total(&record);
        for (size_t i = 0; i < names->count; i++) {
            struct str cell = csv_cell(&record, table.places[i]);
            table.values[i] = cell.len ? cell : (struct str){0};
        }
        if (!harvest_add_texts(scan->harvest, table.values))
            return;
    }
    if (ends_with_total && !scan->extraction->plan.keys.count)
        harvest_report(scan->harvest, FINDING_WARNING,
                       "the CSV's last record looks like a total, and counts as a sample; `keys` would keep it apart");
}

/* Of several files, such as stdout and stderr, one with the header is enough. */
static bool start(struct scan *scan, struct error *err)
{
    const struct rule *rule = scan->extraction->rule;
    struct csv_options options = {scan->extraction->plan.names, .has_no_header = rule->has_no_header};
    AUTO_ERROR first_problem = {0};
    FOR_EACH (path, scan->paths) {
        AUTO_ARENA arena = {0};
        struct csv *csv;
        bool has_header = csv_open(*path, &options, &arena, &csv, err);
        if (has_header)
            read_records(scan, csv);
        if (has_header && csv_finish(csv, err))
            continue;
        if (err->errnum)
            return false;
        if (has_header)
            scan_report_error(scan, err);
        error_collect(&first_problem, err);
    }
    if (!harvest_count(scan->harvest) && error_is_set(&first_problem))
        scan_report_error(scan, &first_problem);
    if (!harvest_count(scan->harvest))
        harvest_report(scan->harvest, FINDING_MISSING, "no rows: the CSV has no records");
    return true;
}

const struct extractor csv_extractor = {
    .name = "csv",
    .options = "header keys decimal",
    .reads_stdout = true,
    .prepare = prepare,
    .start = start,
};
