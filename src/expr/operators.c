#include "base/number.h"
#include "expr/syntax.h"

static void hint_at_nil(const struct node *node, struct error *err)
{
    const struct node *root = node;
    while (root->kind == NODE_INDEX || root->kind == NODE_AND || root->kind == NODE_OR)
        root = root->left;
    if (root->kind != NODE_NAME)
        error_set_hint(err, "give what it uses a value with --set NAME=..., or add a fallback with `or`");
    else if (node->kind != NODE_INDEX)
        error_set_hint(err, "if %s is a param, give it a value with --set %s=...; or add a fallback with `or`",
                       root->name, root->name);
    else
        error_set_hint(err, "%s, add a fallback with `or`, or use a param and --set NAME=...",
                       text_equal(root->name, "env") ? "set the variable" : "check the member's spelling");
}

void node_refuse(const struct node *node, struct value value, const char *wanted, struct error *err)
{
    if (value.kind == VALUE_TEXT && node->kind != NODE_LITERAL)
        error_set(err, "%.*s is the text '%.60s', but %s is needed", STR_ARG(node->source), value.text, wanted);
    else
        error_set(err, "%.*s is %s, but %s is needed", STR_ARG(node->source), value_kind_name(value.kind), wanted);
    if (value.kind == VALUE_NIL)
        hint_at_nil(node, err);
    else if (value.kind == VALUE_MAP && value.map.count)
        error_set_hint(err, "pick a member, such as %.*s.%s", STR_ARG(node->source),
                       members_find(&value.map, "path") ? "path" : value.map.items[0].name);
}

bool node_as_text(const struct node *node, struct value value, struct arena *arena, const char **text,
                  struct error *err)
{
    struct value written = value.kind == VALUE_MAP ? value_get(value, "name") : value;
    if (written.kind != VALUE_TEXT && written.kind != VALUE_NUMBER)
        return FAIL_KIND(node, value, "text or a number", err);
    *text = value_display(arena, written);
    return true;
}

static bool join(struct evaluator *evaluator, const struct node *node, struct value left, struct value right,
                 struct arena *arena, struct value *result, struct error *err)
{
    const char *head, *tail;
    if (!node_as_text(node->left, left, arena, &head, err) || !node_as_text(node->right, right, arena, &tail, err) ||
        !evaluator_spend_bytes(evaluator, strlen(head) + strlen(tail), err))
        return false;
    *result = value_text(arena_printf(arena, "%s%s", head, tail));
    return true;
}

static bool calculate(struct evaluator *evaluator, const struct node *node, struct value left, struct value right,
                      struct arena *arena, struct value *result, struct error *err)
{
    if (!evaluator_make_number(evaluator, &left))
        return FAIL_KIND(node->left, left, "a number", err);
    if (!evaluator_make_number(evaluator, &right))
        return FAIL_KIND(node->right, right, "a number", err);
    return evaluator_calculate(evaluator, node->arithmetic, left, right, arena, result, err) ||
           FAIL_WITHIN(err, "%.*s", STR_ARG(node->source));
}

/* An integer beyond 2^53. Those that come from logs are kept as text, but compare as numbers. */
static bool is_long_integer(struct value value)
{
    struct spelled_number number;
    struct str text = str_of(value.kind == VALUE_TEXT || value.kind == VALUE_NUMBER ? value.text : NULL);
    return text.len > 15 && number_scan(text, &number) == text.len && number.is_inexact;
}

static bool as_numbers(struct evaluator *evaluator, struct value *left, struct value *right)
{
    return (left->kind == VALUE_NUMBER || is_long_integer(*left)) &&
           (right->kind == VALUE_NUMBER || is_long_integer(*right)) && evaluator_make_number(evaluator, left) &&
           evaluator_make_number(evaluator, right);
}

static bool refuse_map(const struct node *map, struct value value, struct value other, struct error *err)
{
    if (value.kind != VALUE_MAP || (other.kind != VALUE_TEXT && other.kind != VALUE_NUMBER))
        return true;
    error_set(err, "%.*s is a map, and cannot be compared with %s", STR_ARG(map->source), value_kind_name(other.kind));
    return FAIL_HINT(err, "compare %.*s.name, or another member", STR_ARG(map->source));
}

static bool are_equal(struct evaluator *evaluator, struct value left, struct value right)
{
    if (is_long_integer(left) && is_long_integer(right)) /* they may pass 64 bits, as checksums do */
        return text_equal(left.text, right.text);
    return as_numbers(evaluator, &left, &right) ? evaluator_is_equal(evaluator, left, right) : value_equal(left, right);
}

static bool order(struct evaluator *evaluator, const struct node *node, struct value left, struct value right,
                  struct value *result, struct error *err)
{
    bool less, more, equal;
    if (as_numbers(evaluator, &left, &right)) {
        less = evaluator_is_less(evaluator, left, right);
        more = evaluator_is_less(evaluator, right, left);
        equal = evaluator_is_equal(evaluator, left, right);
    } else if (left.kind == VALUE_TEXT && right.kind == VALUE_TEXT) {
        int sign = strcmp(left.text, right.text);
        less = sign < 0;
        more = sign > 0;
        equal = sign == 0;
    } else if (left.kind == VALUE_NUMBER || (left.kind == VALUE_TEXT && right.kind != VALUE_NUMBER)) {
        return FAIL_KIND(node->right, right, value_kind_name(left.kind), err);
    } else {
        return FAIL_KIND(node->left, left, right.kind == VALUE_TEXT ? "text" : "a number", err);
    }
    bool strictly = node->kind == NODE_LESS || node->kind == NODE_AT_MOST ? less : more;
    *result = value_bool(strictly || (equal && (node->kind == NODE_AT_MOST || node->kind == NODE_AT_LEAST)));
    return true;
}

bool operator_apply(struct evaluator *evaluator, const struct node *node, struct value left, struct value right,
                    struct arena *arena, struct value *result, struct error *err)
{
    if (node->kind == NODE_JOIN)
        return join(evaluator, node, left, right, arena, result, err);
    if (node->kind == NODE_ARITHMETIC)
        return calculate(evaluator, node, left, right, arena, result, err);
    if (!refuse_map(node->left, left, right, err) || !refuse_map(node->right, right, left, err) ||
        (left.kind == right.kind && !evaluator_spend_value(evaluator, left, err)))
        return false;
    if (node->kind != NODE_EQUAL && node->kind != NODE_UNEQUAL)
        return order(evaluator, node, left, right, result, err);
    *result = value_bool(are_equal(evaluator, left, right) == (node->kind == NODE_EQUAL));
    return true;
}
