/* Who may write a run. The claim is the newest journal itself: creating a file is atomic even where locks are not. */
#pragma once

#include "store/journal.h"

/* Starts the next journal. Unless is_shared, a writer that is still at work is an error. */
MUST_CHECK bool claim_take(const char *folder, bool is_shared, struct journal *journal, struct error *err);
