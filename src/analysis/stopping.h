/* Decides, round by round, when a case has run long enough. It agrees with analyse(): a case that stops as decided
 * gets those verdicts. Its cost for each round does not grow with the number of rounds. */
#pragma once

#include "base/error.h"
#include "model/record.h"

struct stopper;

/* It reads the case's trials from the record as they come, those already there included. */
struct stopper *stopper_new(const struct record *record, size_t case_index, struct arena *arena);

/* Ask after each whole round, with the time that the case has taken so far. STOP_NOT_YET means go on. */
enum stop_reason stopper_after_round(struct stopper *stopper, unsigned rounds, double seconds);
/* For `order: blocks`: the same question of one variant, after each of its trials. */
enum stop_reason stopper_after_trial(struct stopper *stopper, size_t variant_index, unsigned trials, double seconds);
/* Whether a sequential rule has given up on a variant, because it keeps failing. */
bool stopper_gave_up_on(struct stopper *stopper, size_t variant_index);

/* How much a case is in need of rounds, most first. */
enum stage {
    STAGE_BARE,     /* it lacks even those for a hint, or for the gate's t interval */
    STAGE_OPEN,     /* it lacks an answer */
    STAGE_ANSWERED, /* it only waits for stalls to show, or for min_time */
};

struct outlook {
    enum stage stage;
    enum stop_reason reason; /* if it got no more */
    double rounds, fewest;   /* further ones, until its nearest answer: likely, and at best. From 1 */
};

/* After stopper_after_round has said to go on. It takes time in proportion to the rounds. */
struct outlook stopper_outlook(struct stopper *stopper, unsigned rounds);

/* Where the case stands, for showing progress. What is not known yet is NAN. */
struct estimate {
    size_t variant_index, reference_index, metric_index; /* reference_index is NO_INDEX with nothing to compare */
    double median, ratio;
};

bool stopper_estimate(struct stopper *stopper, struct estimate *estimate);

/* The fewest that a verdict takes, as far as the outline tells: more series take more. 0 if nothing is compared. */
unsigned rounds_for_verdict(const struct outline *outline);
/* Those of them that max_time waits for: it does cut a percentile short. */
unsigned rounds_despite_max_time(const struct outline *outline);
/* Whether the gate must do with fewer, and so needs each order as often as its reverse. */
bool gate_has_few_rounds(const struct outline *outline);
/* A usage error if the outline has a gate that could never fire: nothing compared, or too few rounds. */
MUST_CHECK bool gate_can_fire(const struct outline *outline, struct error *err);
