/* Reads a run's kept logs again with new rules. It launches nothing, and changes no file. */
#pragma once

#include "base/error.h"
#include "model/record.h"

/* Fills a zeroed record with the trials of stored, judged by the spec in the file spec_path. The logs are read from
 * stored->folder: each trial's dir holds its stdout and stderr. Errors in the spec are usage errors. */
MUST_CHECK bool rejudge(const struct record *stored, const char *spec_path, struct record *judged, struct error *err);
