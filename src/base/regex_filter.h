/* A quick way past text in which a pattern cannot match. Where every match holds some literal, a match can start
 * only in the run of bytes, just before that literal, that the earlier part of the pattern could take. For
 * `\d+ ms`, that is the digits before " ms". Branches may each have their own literal. */
#pragma once

#include "base/arena.h"

struct regex_filter;

/* Sets takes[c] for each ASCII character c that a one-character pattern, such as `\d` or `[^,]`, matches. */
typedef void regex_atom_probe(struct str atom, bool takes[128]);

/* For a valid pattern. NULL if it has no such literal, or has syntax that is not known here. */
struct regex_filter *regex_filter_derive(const char *pattern, regex_atom_probe *probe, struct arena *arena);

/* No match starts in from..*first. Gives the place of the next literal, which is where the run ends, or
 * STR_NOT_FOUND; then *first allows for a literal in text that is yet to come. */
size_t regex_filter_next(const struct regex_filter *filter, struct str text, size_t from, size_t *first);
