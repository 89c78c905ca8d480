/* Reads a JSON list of requests from a file, and answers each with a line of JSON.
 *
 * A request has a kind (value, test, text, words, script, escape, split or join) and a text. Its names are plain
 * values, its params are templates, and its files are what json() finds. */
#include "expr/template.h"
#include "base/file.h"
#include "base/shell_words.h"
#include "model/value_json.h"

struct request {
    struct scope scope;
    struct evaluator *evaluator;
    struct value json;
    size_t bad_offset;
};

static const struct value *find(struct scope *scope, const char *section, const char *name)
{
    struct members members = value_get_map(((struct request *)scope)->json, section);
    return members_find(&members, name);
}

static bool lookup(struct scope *scope, const char *name, const char *member, struct value *value, struct error *err)
{
    struct request *request = (struct request *)scope;
    const struct value *plain = member ? find(scope, name, member) : find(scope, "names", name);
    const struct template *template;
    if (plain || member)
        *value = plain ? *plain : (struct value){0};
    else if (text_equal(name, "now_ns"))
        *value = (struct value){VALUE_NUMBER, .number = 1798192715123456789.0, .text = "1798192715123456789"};
    else if (find(scope, "params", name))
        return template_compile(request->evaluator, TEMPLATE_TEXT, find(scope, "params", name)->text, &template,
                                &request->bad_offset, err) &&
               template_evaluate(template, scope, value, err);
    else
        return FAIL(err, "unknown name %s", name);
    return true;
}

static bool is_namespace(struct scope *scope, const char *name)
{
    return text_equal(name, "env") && !find(scope, "names", name);
}

static bool declares(struct scope *scope, const char *name)
{
    return find(scope, "names", name) || find(scope, "params", name);
}

static bool probe(struct scope *scope, enum probe which, const char *path, struct value *value, struct error *err)
{
    (void)err;
    const struct value *file = find(scope, "files", path);
    if (which == PROBE_EXISTS)
        *value = value_bool(file != NULL);
    else if (file)
        *value = which == PROBE_JSON ? *file : value_number((double)strlen(value_display(scope->arena, *file)));
    return true;
}

static bool answer_expression(struct request *request, bool is_test, const char *text, struct value *value,
                              struct error *err)
{
    const struct expression *expression;
    *value = value_bool(false);
    return expression_compile(request->evaluator, text, &expression, err) &&
           (is_test ? expression_test(expression, &request->scope, &value->boolean, err)
                    : expression_evaluate(expression, &request->scope, value, err));
}

static struct value describe_names(struct arena *arena, const struct name_uses *uses)
{
    struct texts names = {0};
    FOR_EACH (use, uses)
        ARRAY_ADD(arena, &names,
                  arena_printf(arena, "%s.%s@%zu%s", use->name, use->member ? use->member : "", use->offset,
                               use->is_call ? "()" : ""));
    return value_of_texts(arena, &names);
}

static bool answer_template(struct request *request, const char *kind, const char *text, struct value *value,
                            struct error *err)
{
    struct arena *arena = request->scope.arena;
    const struct template *template;
    struct texts words = {0};
    enum template_kind form = text_equal(kind, "words")    ? TEMPLATE_WORDS
                              : text_equal(kind, "script") ? TEMPLATE_SCRIPT
                                                           : TEMPLATE_TEXT;
    if (!template_compile(request->evaluator, form, text, &template, &request->bad_offset, err))
        return false;
    *value = value_text("");
    if (text_equal(kind, "names"))
        *value = describe_names(arena, template_names(template));
    else if (text_equal(kind, "typed"))
        return template_evaluate(template, &request->scope, value, err);
    else if (form != TEMPLATE_WORDS)
        return template_render(template, &request->scope, &value->text, err);
    else if (template_add_words(template, &request->scope, &words, err))
        *value = value_of_texts(arena, &words);
    return !error_is_set(err);
}

static bool answer(struct request *request, struct value *value, struct error *err)
{
    struct arena *arena = request->scope.arena;
    const char *kind = value_get_text(request->json, "kind"), *text = value_get_text(request->json, "text");
    struct values given = value_get_list(request->json, "text");
    struct texts words = {0};
    if (text_equal(kind, "value") || text_equal(kind, "test"))
        return answer_expression(request, text_equal(kind, "test"), text, value, err);
    if (text_equal(kind, "join")) {
        FOR_EACH (word, &given)
            ARRAY_ADD(arena, &words, word->text);
        *value = value_text(shell_join(arena, &words));
        return true;
    }
    if (!text_equal(kind, "split"))
        return answer_template(request, kind, text_equal(kind, "escape") ? template_escape(arena, text) : text, value,
                               err);
    bool split = shell_split(arena, text, &words, err);
    *value = value_of_texts(arena, &words);
    return split;
}

int main(int count, char **words)
{
    AUTO_ARENA arena = {0};
    AUTO_BUFFER input = {0};
    AUTO_ERROR err = {0};
    struct value requests;
    if (count != 2 || !file_read(words[1], 1 << 28, &input, &err) ||
        !value_parse_json(buffer_str(&input), &arena, &requests, &err))
        return 2;
    struct evaluator *evaluator = evaluator_new(&arena);
    FOR_EACH (json, &requests.list) {
        AUTO_ARENA scratch = {0};
        AUTO_BUFFER line = {0};
        struct json_writer writer = {.out = &line};
        struct request request = {{&scratch, lookup, is_namespace, declares, probe}, evaluator, *json, 0};
        struct value value;
        json_open_object(&writer, NULL);
        if (answer(&request, &value, &err)) {
            json_put_value(&writer, "value", value);
        } else {
            json_put_text(&writer, "error", arena_printf(&scratch, "%s | %s", err.message, err.hint ? err.hint : ""));
            json_put_number(&writer, "offset", (double)request.bad_offset);
        }
        json_close_object(&writer);
        puts(buffer_text(&line));
        error_release(&err);
    }
    return 0;
}
