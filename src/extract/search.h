/* Searches in logs of any size, cleaned as text_reader does. The files are read one after another. */
#pragma once

#include "base/regex.h"

MUST_CHECK bool search_for_text(const struct texts *paths, const char *text, bool *found, struct error *err);

/* Calls on_match for each match, until that gives false. on_match reads the groups from regex. A limit that
 * the regex passes is an error without errnum. */
MUST_CHECK bool search_for_matches(const struct texts *paths, struct regex *regex,
                                   bool (*on_match)(const struct regex *regex, void *context), void *context,
                                   struct error *err);
