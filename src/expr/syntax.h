/* An expression as a tree. The grammar is Lua's without function definitions, so nothing can loop. */
#pragma once

#include "expr/evaluator.h"

enum node_kind {
    NODE_LITERAL,
    NODE_NAME,
    NODE_INDEX, /* left[right], and left.name */
    NODE_CALL,
    NODE_TABLE,
    NODE_AND,
    NODE_OR,
    NODE_NOT,
    NODE_LENGTH,
    NODE_JOIN,
    NODE_ARITHMETIC, /* -x is 0 - x, and ~x is -1 ~ x */
    NODE_EQUAL,
    NODE_UNEQUAL,
    NODE_LESS,
    NODE_AT_MOST,
    NODE_MORE,
    NODE_AT_LEAST,
};

struct entry {
    const struct node *key; /* NULL for an argument, or an item of a list */
    const struct node *value;
};

struct node {
    enum node_kind kind;
    enum arithmetic arithmetic;
    struct str source;
    const struct node *left, *right;
    ARRAY_OF(struct entry) entries;
    struct value literal;
    const char *name;    /* of a name, or of the function that is called */
    const char *member;  /* of a call to math */
    struct regex *regex; /* of a call to matches with a literal pattern */
};

struct expression {
    struct evaluator *evaluator;
    const char *text;
    const struct node *root;
    struct name_uses names;
};

/* Parses from text + *at to the end, or to a closing brace if in_braces. Leaves *at there, or at the trouble. The tree
 * points into text. */
MUST_CHECK bool expression_parse(struct evaluator *evaluator, const char *text, size_t *at, bool in_braces,
                                 const struct expression **expression, struct error *err);

/* Says that node gave a value of the wrong kind: wanted is "a number". For nil, the hint says how to give it one. */
void node_refuse(const struct node *node, struct value value, const char *wanted, struct error *err);
#define FAIL_KIND(node, value, wanted, err) (node_refuse(node, value, wanted, err), false)
/* Text, a number as it is written, or a map's name. */
MUST_CHECK bool node_as_text(const struct node *node, struct value value, struct arena *arena, const char **text,
                             struct error *err);

/* For the operators from NODE_JOIN on. */
MUST_CHECK bool operator_apply(struct evaluator *evaluator, const struct node *node, struct value left,
                               struct value right, struct arena *arena, struct value *result, struct error *err);

/* Checks a call's name and arguments. */
MUST_CHECK bool function_prepare(struct evaluator *evaluator, struct node *call, struct error *err);
MUST_CHECK bool function_call(struct evaluator *evaluator, const struct node *call, struct values *arguments,
                              struct scope *scope, struct value *result, struct error *err);
