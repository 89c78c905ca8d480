/* A slot process: the parent of each launch, and the subreaper of all that it starts. */
#pragma once

#include "proc/protocol.h"

/* Serves requests until assay closes the channel or the supervisor goes, then kills what it has. */
_Noreturn void reaper_main(struct channel channel, pid_t supervisor, bool is_suspended);
