/* Sets of CPUs, and memory nodes. A set is sorted and holds no number twice. */
#pragma once

#include "base/array.h"
#include "base/error.h"

/* Reads "0,2,4-7". It looks at the spelling alone, so it also serves a spec that will run on another machine. */
MUST_CHECK bool cpus_parse(const char *text, struct arena *arena, struct indices *cpus, struct error *err);
/* Like cpus_parse, but a CPU that is not ours to use is an error, which lists those that are. */
MUST_CHECK bool cpus_parse_allowed(const char *text, struct arena *arena, struct indices *cpus, struct error *err);

/* The CPUs that the calling thread may run on. */
struct indices cpus_allowed(struct arena *arena);
/* "0,2,4-7" */
char *cpus_text(struct arena *arena, const struct indices *cpus);

/* Fails unless we may take memory from this node. */
MUST_CHECK bool numa_check_node(unsigned node, struct error *err);
