/* Cases -> jobs. Only cases with the same allocation share a job or an array, and a stop_if sweep is never split. */
#pragma once

#include "cluster/allocation.h"

struct lot {
    struct allocation allocation;
    size_t case_count;
    ARRAY_OF(struct indices) parcels; /* the cases of each job: whole units, in rising order */
    size_t submitted;                 /* how many of those have gone */
};

struct packing {
    ARRAY_OF(struct lot) lots;
    size_t *lot_of_case;
};

/* Reads the `slurm` keys of every case, and leaves the lots without parcels. Errors are usage errors. */
MUST_CHECK bool packing_read(const struct plan *plan, struct arena *arena, struct packing *packing, struct error *err);
/* Adds parcels for each unit that holds one of these cases, which are in rising order. */
void packing_add(struct packing *packing, const struct plan *plan, const struct indices *cases, struct arena *arena);
