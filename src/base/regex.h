/* PCRE2 patterns. ^ and $ match at lines. Bytes that are not UTF-8 are no error. Backtracking is bounded. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct regex;

/* The result lives in arena. The error says where in the pattern it goes wrong. */
MUST_CHECK bool regex_compile(const char *pattern, struct arena *arena, struct regex **regex, struct error *err);

size_t regex_group_count(const struct regex *regex);
/* In the order they stand in the pattern. */
const struct texts *regex_group_names(const struct regex *regex);

/* Looks for the first match in text. False means that a limit was passed. A regex holds its last match, so it
 * serves one thread at a time. */
MUST_CHECK bool regex_search(struct regex *regex, struct str text, bool *found, struct error *err);
/* Of the last match; group 0 is all of it. data is NULL for a group that took no part. */
struct str regex_group(const struct regex *regex, size_t number);
struct str regex_named_group(const struct regex *regex, const char *name);
