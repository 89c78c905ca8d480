/* Shares `rounds: {budget}` out among the cases, in passes. The first gives every case the same time. Each later one
 * gives a turn to those that are nearest to an answer. Between its turns a case is torn down, unless `spread` keeps all
 * open. A case that the budget holds back gets its stop only at the end, so that an interrupted run stays unfinished.
 */
#pragma once

#include "run/case_run.h"

/* Starts the clock, less what the record has spent. Without a budget, all the others let everything happen. */
void budget_start(struct runner *runner);
/* Once the cases are known. */
void budget_plan_first_pass(struct runner *runner);
/* False if the time that is left allows no further round. */
bool budget_plan_next_pass(struct runner *runner);

/* Infinite without a budget. */
double budget_seconds_left(const struct runner *runner);
bool budget_is_spent(const struct runner *runner);
/* Whether the case is worth opening in this pass. */
bool budget_begin_turn(struct runner *runner, size_t case_index);
/* Whether the case may have another round in this pass. It takes constant time, but when it first says no. */
bool budget_allows_round(struct case_run *run);
/* Whether the gate needs the other order now: this is the second round, and the case cannot have those of a verdict
 * after two for each of the others. All later rounds are fair coins again, since a larger budget may follow. */
bool budget_wants_balance(const struct case_run *run);
/* In place of recording STOP_BUDGET. */
void budget_end_turn(struct case_run *run);

/* The seconds that are set aside for the profile rounds of each case; 0 without a budget. */
double budget_for_profile(const struct runner *runner);
/* They have taken this long, in the turn at hand. */
void budget_spend_on_profile(struct case_run *run, double seconds);

/* Records the stops of the cases that were held back. */
MUST_CHECK bool budget_stop_cases(struct runner *runner, struct error *err);
/* After all else. */
MUST_CHECK bool budget_warn_of_overrun(struct runner *runner, struct error *err);
