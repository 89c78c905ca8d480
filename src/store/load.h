/* The two halves of store_load, between which a writer takes its claim. */
#pragma once

#include "base/error.h"
#include "model/record.h"

MUST_CHECK bool load_run_file(const char *folder, struct record *record, struct error *err);
MUST_CHECK bool load_journals(struct record *record, struct error *err);
