/* extract SETTINGS FILE...: runs the extractors of a JSON list over the files, and prints a JSON line for each thing
 * that reaches a sink.
 * extract --csv FILE [COLUMN], extract --json FILE: prints the records of an axis's file. */
#include "extract/extract.h"

#include "extract/records.h"
#include "model/value_json.h"

#include <stdio.h>

struct printer {
    struct row_sink sink;
    size_t job;
};

static void print_value(struct value value)
{
    AUTO_BUFFER line = {0};
    json_put_value(&(struct json_writer){.out = &line}, NULL, value);
    puts(buffer_text(&line));
}

static void print(struct row_sink *sink, struct member first, struct member second)
{
    struct member members[] = {{"job", value_number((double)((struct printer *)sink)->job)}, first, second};
    print_value(value_map((struct members){members, COUNT_OF(members)}));
}

static void print_field(struct row_sink *sink, const char *name, struct value value)
{
    print(sink, (struct member){"field", value_text(name)}, (struct member){"value", value});
}

static bool print_row(struct row_sink *sink, const struct row *row)
{
    print(sink, (struct member){"keys", value_map(row->keys)}, (struct member){"values", value_map(row->values)});
    return true;
}

static void print_metric(struct row_sink *sink, const struct metric *metric)
{
    print(sink, (struct member){"metric", value_text(metric->name)}, (struct member){"unit", value_text(metric->unit)});
}

static void print_finding(struct row_sink *sink, enum finding finding, const char *text)
{
    print(sink, (struct member){"finding", value_text(text)},
          (struct member){"is_warning", value_bool(finding == FINDING_WARNING)});
}

static bool extract(const char *settings, const struct texts *paths, struct arena *arena, struct error *err)
{
    struct value list;
    if (!value_parse_json(str_of(settings), arena, &list, err))
        return false;
    struct extraction_job *jobs = ARENA_ARRAY(arena, struct extraction_job, list.list.count);
    for (size_t i = 0; i < list.list.count; i++) {
        struct printer *printer = ARENA_NEW(arena, struct printer);
        *printer = (struct printer){{print_field, print_row, print_metric, print_finding}, i};
        jobs[i].sink = &printer->sink;
        const char *bad_key;
        if (!extraction_prepare(&list.list.items[i].map, arena, &jobs[i].extraction, &bad_key, err))
            return FAIL_WITHIN(err, "at %s", bad_key ? bad_key : "the entry");
    }
    return extract_from_files(jobs, list.list.count, paths, err);
}

static bool run(int argc, const char **argv, struct error *err)
{
    AUTO_ARENA arena = {0};
    struct value records = {.kind = VALUE_LIST};
    if (argc < 2)
        return FAIL(err, "no settings");
    if (argv[1][0] != '-')
        return extract(argv[1], &(struct texts){argv + 2, (size_t)argc - 2}, &arena, err);
    if (text_equal(argv[1], "--json") ? !records_read_json(argv[2], &arena, &records, err)
                                      : !records_read_csv(argv[2], argv[3], NULL, &arena, &records.list, err))
        return false;
    print_value(records);
    return true;
}

int main(int argc, const char **argv)
{
    AUTO_ERROR err = {0};
    if (run(argc, argv, &err))
        return 0;
    fprintf(stderr, "%s; %s\n", err.message, err.hint ? err.hint : "");
    return 2;
}
