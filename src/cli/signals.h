/* Ctrl-C, Ctrl-Z and their kin, for the commands that launch programs. */
#pragma once

#include "run/run.h"

/* The first INT, TERM, HUP, QUIT, USR1, USR2 or XCPU sets the interrupt, so that the run stops cleanly. A second,
 * unless it is HUP, ends assay at once, and the supervisor then kills all that runs. A closed pipe is ignored. A HUP
 * that was ignored stays so (nohup). Calling it again gives the same interrupt. */
MUST_CHECK bool signals_catch(struct supervisor *supervisor, const struct interrupt **interrupt, struct error *err);
/* Before the supervisor ends. */
void signals_forget_supervisor(void);
