#include "cluster/packing.h"

enum { USUAL_JOBS = 50 };

static bool find_lot(const struct plan *plan, size_t case_index, struct lookup *keys, struct arena *scratch,
                     struct arena *arena, struct packing *packing, struct error *err)
{
    struct allocation allocation;
    arena_reset(scratch);
    if (!allocation_read(plan, case_index, scratch, &allocation, err))
        return false;
    size_t index = lookup_add(keys, arena, str_of(allocation_key(&allocation, scratch)), packing->lots.count);
    if (index == packing->lots.count) {
        struct lot *lot = ARRAY_ADD(arena, &packing->lots, (struct lot){allocation});
        lot->allocation.options = (struct texts){0};
        FOR_EACH (option, &allocation.options)
            ARRAY_ADD(arena, &lot->allocation.options, arena_text(arena, *option));
    }
    packing->lots.items[index].case_count++;
    packing->lot_of_case[case_index] = index;
    return true;
}

static bool check_unit(const struct plan *plan, const struct packing *packing, size_t first, size_t other,
                       struct error *err)
{
    if (packing->lot_of_case[first] == packing->lot_of_case[other])
        return true;
    error_set(err, "stop_if keeps the cases %s and %s in one job, but their slurm keys differ",
              plan->outline.cases.items[first].name, plan->outline.cases.items[other].name);
    error_set_hint(
        err, "ask for the largest allocation for the whole sweep, and size each launch: 'prefix: srun -N {nodes}'");
    return node_blame(node_get(plan->spec->root, "slurm"), err);
}

bool packing_read(const struct plan *plan, struct arena *arena, struct packing *packing, struct error *err)
{
    AUTO_ARENA scratch = {0};
    struct lookup keys = {0};
    *packing = (struct packing){.lot_of_case = ARENA_ARRAY(arena, size_t, plan->outline.cases.count)};
    for (size_t first = 0, end; first < plan->outline.cases.count; first = end) {
        end = plan_end_of_unit(plan, first);
        for (size_t i = first; i < end; i++)
            if (!find_lot(plan, i, &keys, &scratch, arena, packing, err) || !check_unit(plan, packing, first, i, err)) {
                err->is_usage = true;
                return false;
            }
    }
    return true;
}

static size_t cases_per_job(const struct lot *lot)
{
    size_t jobs = lot->allocation.max_jobs > USUAL_JOBS ? lot->allocation.max_jobs : USUAL_JOBS;
    return lot->allocation.cases_per_job ? lot->allocation.cases_per_job : (lot->case_count + jobs - 1) / jobs;
}

static void add_unit(struct lot *lot, size_t first, size_t end, struct arena *arena)
{
    bool has_open_parcel = lot->parcels.count > lot->submitted;
    const struct indices *last = has_open_parcel ? &lot->parcels.items[lot->parcels.count - 1] : NULL;
    if (!last || last->count + end - first > cases_per_job(lot) || last->items[last->count - 1] > first)
        ARRAY_ADD(arena, &lot->parcels, (struct indices){0});
    for (size_t i = first; i < end; i++)
        ARRAY_ADD(arena, &lot->parcels.items[lot->parcels.count - 1], i);
}

void packing_add(struct packing *packing, const struct plan *plan, const struct indices *cases, struct arena *arena)
{
    bool has_sweeps = node_get(plan->spec->root, "stop_if") != NULL;
    size_t end = 0;
    FOR_EACH (index, cases) {
        if (*index < end)
            continue;
        size_t first = has_sweeps ? plan->sweep_of_case[*index] : *index;
        end = plan_end_of_unit(plan, first);
        add_unit(&packing->lots.items[packing->lot_of_case[first]], first, end, arena);
    }
}
