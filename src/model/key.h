/* One key of a spec. Tables of these drive validation, help and the JSON Schema; a zeroed row ends a table. */
#pragma once

#include "base/array.h"

/* What a scalar under the key means. Those from KEY_TEXT on may hold {placeholders}. */
enum key_type {
    KEY_NO_SCALAR, /* only a map of its keys will do */
    KEY_LITERAL,
    KEY_REGEX,
    KEY_EXPRESSION,
    KEY_TEXT,
    KEY_ANY, /* any scalar, list or map */
    KEY_BOOL,
    KEY_COUNT, /* a whole number from 0 */
    KEY_INTEGER,
    KEY_NUMBER,
    KEY_DURATION,
    KEY_SIZE,
    KEY_PERCENT,
    KEY_CHOICE,  /* one of choices, and nothing else */
    KEY_COMMAND, /* text that is split into words, or a list of words */
    KEY_SCRIPT,
};

enum key_form {
    KEY_LIST = 1,  /* a list of such values will do too */
    KEY_NAMED = 2, /* a map from the user's names to such values */
    KEY_REQUIRED = 4,
};

struct key {
    const char *name; /* NULL: this row stands for all the rows of keys */
    enum key_type type;
    unsigned form;
    const char *help;
    const struct key *keys; /* if set, a map of these will do in place of a scalar */
    const char *choices;    /* words, parted by blanks, that will do whatever the type */
};

const struct key *keys_find(const struct key *keys, const char *name);
void keys_add_names(const struct key *keys, struct arena *arena, struct texts *names);
