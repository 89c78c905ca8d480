/* Text with {expressions} in it. Whatever a value holds, it stays one word, and never becomes shell syntax. */
#pragma once

#include "expr/expression.h"

enum template_kind {
    TEMPLATE_TEXT,
    TEMPLATE_WORDS,  /* split by shell quoting rules, around the placeholders, before they are filled */
    TEMPLATE_SCRIPT, /* for sh -c: each value is quoted to suit the place where it stands */
};

struct template;

/* The result lives in the evaluator's arena. On failure, *bad_offset is where in text the trouble starts. */
MUST_CHECK bool template_compile(struct evaluator *evaluator, enum template_kind kind, const char *text,
                                 const struct template **template, size_t *bad_offset, struct error *err);
const struct name_uses *template_names(const struct template *template);
bool template_has_placeholders(const struct template *template);

/* For TEMPLATE_TEXT. One placeholder alone keeps its type, nil included; anything else gives text. */
MUST_CHECK bool template_evaluate(const struct template *template, struct scope *scope, struct value *value,
                                  struct error *err);
/* For TEMPLATE_TEXT and TEMPLATE_SCRIPT. Writing nil is an error that names --set. */
MUST_CHECK bool template_render(const struct template *template, struct scope *scope, const char **text,
                                struct error *err);
/* Appends the words of TEMPLATE_WORDS, or the one word of TEMPLATE_TEXT. A word that is one placeholder holding a
 * list becomes that many words. */
MUST_CHECK bool template_add_words(const struct template *template, struct scope *scope, struct texts *words,
                                   struct error *err);

/* The template that writes exactly text. */
char *template_escape(struct arena *arena, const char *text);
