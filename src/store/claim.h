/* Who may write a run. The claim is the newest journal itself: creating a file is atomic even where locks are not. */
#pragma once

#include "store/journal.h"

/* Starts the next journal. Unless post is a worker's, a writer that is still at work is an error. */
MUST_CHECK bool claim_take(const char *folder, struct post post, struct journal *journal, struct error *err);
