/* The value of a validated node, with its placeholders filled in and its type checked.
 *
 * A duration becomes seconds, a size bytes, a percentage a fraction, a command a list of words, and a script or a
 * path text. Expressions and regexes stay text. An absent or null node gives nil. Errors carry the node's place.
 */
#pragma once

#include "spec/node.h"

MUST_CHECK bool setting_evaluate(const struct node *node, struct scope *scope, struct value *value, struct error *err);
/* Of the member of map that has this name. */
MUST_CHECK bool setting_get(const struct node *map, const char *name, struct scope *scope, struct value *value,
                            struct error *err);
/* For a condition. An absent one is false. */
MUST_CHECK bool setting_test(const struct node *node, struct scope *scope, bool *holds, struct error *err);

/* Checks that *value suits key, and converts it as above. */
MUST_CHECK bool setting_convert(const struct key *key, struct arena *arena, struct value *value, struct error *err);

/* What a scalar without placeholders means: a boolean, a number or text. */
struct value setting_scalar(struct arena *arena, const char *text);
/* Whether node, which may be NULL, is a bare true or false. */
bool setting_is_boolean(struct arena *arena, const struct node *node);
/* Each item of a list as text; any other value stands for a list of itself, and nil for none. */
struct texts setting_texts(struct arena *arena, struct value value);
/* "a duration", "a list or a map": what may stand under key, for messages. */
const char *setting_describe(struct arena *arena, const struct key *key);
