/* A user's whole data file, for an axis. It reads the same however it was saved. */
#pragma once

#include "base/error.h"
#include "model/value.h"

MUST_CHECK bool records_read_json(const char *path, struct arena *arena, struct value *document, struct error *err);
/* A member that is one of known but for letter case, blanks or punctuation gets the known spelling. */
void records_respell_members(struct values *records, const struct texts *known);

/* A map for each record. Members are named by the header; where a column is one of known but for letter case,
 * blanks or punctuation, it gets the known spelling. required, if not NULL, is a column that every record
 * must fill. */
MUST_CHECK bool records_read_csv(const char *path, const char *required, const struct texts *known, struct arena *arena,
                                 struct values *records, struct error *err);
