/* Templates, expressions and word splitting. The first byte, from 'a' on, picks which. */
#include "fuzz.h"

#include "base/shell_words.h"
#include "expr/template.h"

enum { EXPRESSION = TEMPLATE_SCRIPT + 1, SPLIT, KIND_COUNT };

static const char NAMES[] = "{\"n\": 4, \"x\": 1.10, \"s\": \"it's $(a) \\\"b\\\"\\n\", \"e\": \"\", \"t\": true,"
                            " \"l\": [1, \"a b\"], \"m\": {\"name\": \"k\", \"l\": [{\"v\": 2}]}, \"z\": null}";

struct names {
    struct scope scope;
    struct value values;
};

static bool lookup(struct scope *scope, const char *name, const char *member, struct value *value, struct error *err)
{
    const struct value *found = members_find(&((struct names *)scope)->values.map, member ? member : name);
    *value = found ? *found : (struct value){0};
    return found || member || FAIL(err, "unknown name %s", name);
}

static bool is_namespace(struct scope *scope, const char *name)
{
    (void)scope;
    return text_equal(name, "env");
}

static bool declares(struct scope *scope, const char *name)
{
    return members_find(&((struct names *)scope)->values.map, name) != NULL;
}

static bool probe(struct scope *scope, enum probe which, const char *path, struct value *value, struct error *err)
{
    (void)err;
    *value = which == PROBE_JSON   ? ((struct names *)scope)->values
             : which == PROBE_SIZE ? value_number((double)strlen(path))
                                   : value_bool(*path);
    return true;
}

/* Words that are joined must split into the same words. */
static void check_round_trip(struct arena *arena, const struct texts *words)
{
    AUTO_ERROR err = {0};
    struct texts again = {0};
    INSIST(shell_split(arena, shell_join(arena, words), &again, &err) && again.count == words->count);
    for (size_t i = 0; i < words->count; i++)
        INSIST(text_equal(words->items[i], again.items[i]));
}

static void check_escaping(struct evaluator *evaluator, struct scope *scope, const char *text)
{
    AUTO_ERROR err = {0};
    const struct template *template;
    size_t bad_offset;
    const char *written;
    INSIST(
        template_compile(evaluator, TEMPLATE_TEXT, template_escape(scope->arena, text), &template, &bad_offset, &err) &&
        template_render(template, scope, &written, &err) && text_equal(written, text));
}

static void fill_in(struct evaluator *evaluator, struct scope *scope, enum template_kind kind, const char *text)
{
    AUTO_ERROR err = {0};
    const struct template *template;
    size_t bad_offset = 0;
    struct texts words = {0};
    const char *written;
    if (!fuzz_outcome(template_compile(evaluator, kind, text, &template, &bad_offset, &err), &err)) {
        INSIST(bad_offset <= strlen(text));
        return;
    }
    FOR_EACH (use, template_names(template))
        INSIST(use->offset < strlen(text));
    if (kind != TEMPLATE_WORDS && fuzz_outcome(template_render(template, scope, &written, &err), &err))
        fuzz_touch(value_text(written));
    if (kind != TEMPLATE_SCRIPT && fuzz_outcome(template_add_words(template, scope, &words, &err), &err))
        check_round_trip(scope->arena, &words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA arena = {0};
    AUTO_ERROR err = {0};
    if (!size)
        return 0;
    struct names names = {{&arena, lookup, is_namespace, declares, probe}};
    INSIST(value_parse_json(str_of(NAMES), &arena, &names.values, &err));
    struct evaluator *evaluator = evaluator_new(&arena);
    const char *text = arena_str(&arena, (struct str){(const char *)data + 1, size - 1});
    unsigned kind = (uint8_t)(data[0] - 'a') % KIND_COUNT;
    const struct expression *expression;
    struct value value;
    struct texts words = {0};
    if (kind < EXPRESSION) {
        fill_in(evaluator, &names.scope, kind, text);
    } else if (kind == SPLIT) {
        check_escaping(evaluator, &names.scope, text);
        if (fuzz_outcome(shell_split(&arena, text, &words, &err), &err))
            check_round_trip(&arena, &words);
    } else if (fuzz_outcome(expression_compile(evaluator, text, &expression, &err) &&
                                expression_evaluate(expression, &names.scope, &value, &err),
                            &err)) {
        fuzz_touch(value);
    }
    return 0;
}
