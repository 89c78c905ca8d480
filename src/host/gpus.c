#include "host/gpus.h"

#include "base/number.h"
#include "host/sensors.h"

#include <stdlib.h>
#include <strings.h>

static const char *const visibility_variables[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ROCR_VISIBLE_DEVICES",
                                                   "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};

static const char *trial_variable(const struct texts *env, const char *name)
{
    for (size_t i = env ? env->count : 0; i-- > 0;) {
        struct str change = str_of(env->items[i]);
        if (str_take_prefix(&change, name) && (!change.len || change.data[0] == '='))
            return change.len ? change.data + 1 : NULL;
    }
    return getenv(name);
}

const char *sensors_visibility(struct arena *arena, const struct texts *env)
{
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < COUNT_OF(visibility_variables); i++) {
        const char *value = trial_variable(env, visibility_variables[i]);
        if (value)
            buffer_printf(&text, "%s=%s\n", visibility_variables[i], value);
    }
    return buffer_keep(&text, arena);
}

/* A prefix will do, if only one GPU has it. */
static const struct device *find_by_uuid(const struct devices *gpus, const char *uuid)
{
    if (str_starts_with(str_of(uuid), "MIG-"))
        return nvidia_find_mig_parent(gpus, uuid);
    const struct device *found = NULL;
    FOR_EACH (gpu, gpus) {
        if (!gpu->uuid || !*uuid || strncasecmp(gpu->uuid, uuid, strlen(uuid)) != 0)
            continue;
        if (found && !text_equal(found->name, gpu->name))
            return NULL;
        found = gpu;
    }
    return found;
}

/* As in the runtimes, an entry that is invalid or repeated ends the list. */
static void apply_variable(struct gpus *gpus, const struct texts *env, const char *name, struct arena *arena)
{
    const char *list = trial_variable(env, name);
    if (!list)
        return;
    struct devices before = gpus->visible, after = {0};
    bool *taken = ARENA_ARRAY(arena, bool, before.count), by_number = false;
    for (struct str rest = str_of(list), entry; str_next_piece(&rest, ',', &entry);) {
        uint64_t number;
        bool is_number = number_parse_count(str_trim(entry), &number);
        const struct device *gpu = !is_number              ? find_by_uuid(&before, arena_str(arena, str_trim(entry)))
                                   : number < before.count ? &before.items[number]
                                                           : NULL;
        if (!gpu || taken[gpu - before.items])
            break;
        taken[gpu - before.items] = !str_starts_with(str_trim(entry), "MIG-");
        by_number |= is_number;
        ARRAY_ADD(arena, &after, *gpu);
    }
    gpus->visible = after;
    gpus->hidden_by = arena_printf(arena, "%s=%s", name, list);
    gpus->numbers_unknown &= by_number;
    gpus->members_unknown = gpus->numbers_unknown && after.count < before.count;
}

static bool are_alike(const struct devices *gpus)
{
    FOR_EACH (gpu, gpus)
        if (!text_equal(gpu->model, gpus->items[0].model))
            return false;
    return true;
}

bool gpus_find(const struct texts *env, struct arena *arena, struct gpus *gpus, struct error *err)
{
    *gpus = (struct gpus){0};
    if (!nvidia_find(arena, &gpus->all, &gpus->absence, err))
        return false;
    if (gpus->all.count) {
        gpus->visible = gpus->all;
        gpus->numbers_unknown =
            !are_alike(&gpus->all) && !text_equal(trial_variable(env, "CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
        apply_variable(gpus, env, "CUDA_VISIBLE_DEVICES", arena);
        return true;
    }
    gpus->visible = gpus->all = amd_find(arena);
    apply_variable(gpus, env, "ROCR_VISIBLE_DEVICES", arena);
    /* HIP takes only one of these. */
    const char *name = trial_variable(env, "HIP_VISIBLE_DEVICES")    ? "HIP_VISIBLE_DEVICES"
                       : trial_variable(env, "CUDA_VISIBLE_DEVICES") ? "CUDA_VISIBLE_DEVICES"
                                                                     : "GPU_DEVICE_ORDINAL";
    apply_variable(gpus, env, name, arena);
    return true;
}

void devices_add_once(struct arena *arena, struct devices *devices, const struct device *device)
{
    FOR_EACH (known, devices)
        if (text_equal(known->name, device->name))
            return;
    ARRAY_ADD(arena, devices, *device);
}

static bool choose_by_uuid(const struct gpus *gpus, const char *uuid, struct arena *arena, struct devices *chosen,
                           struct error *err)
{
    const struct device *gpu = find_by_uuid(&gpus->all, uuid);
    if (gpu) {
        devices_add_once(arena, chosen, gpu);
        return true;
    }
    struct texts known = {0};
    FOR_EACH (other, &gpus->all)
        texts_add_once(arena, &known, other->uuid ? other->uuid : "one without a UUID");
    error_set(err, "that is not the UUID of exactly one GPU here");
    return FAIL_HINT(err, "the GPUs are: %s", texts_join(arena, &known, ", "));
}

static bool check_order(bool is_unknown, struct error *err)
{
    if (!is_unknown)
        return true;
    error_set(err, "the GPUs are of different models, so assay cannot tell how CUDA numbers them");
    return FAIL_HINT(err, "set CUDA_DEVICE_ORDER=PCI_BUS_ID, or choose GPUs by UUID");
}

static bool choose_by_number(const struct gpus *gpus, uint64_t number, struct arena *arena, struct devices *chosen,
                             struct error *err)
{
    size_t count = gpus->visible.count;
    if (number >= count) {
        error_set(err, "the trial sees only %zu GPU%s%s%s", count, count == 1 ? "" : "s",
                  gpus->hidden_by ? ", under " : "", gpus->hidden_by ? gpus->hidden_by : "");
        return FAIL_HINT(err, "GPUs are numbered from 0, as the trial numbers them");
    }
    if (!check_order(gpus->numbers_unknown, err))
        return false;
    devices_add_once(arena, chosen, &gpus->visible.items[number]);
    return true;
}

bool gpus_choose(const struct gpus *gpus, const char *name, struct arena *arena, struct devices *chosen,
                 struct error *err)
{
    if (!gpus->all.count) {
        error_set(err, "no GPU was found");
        return FAIL_HINT(err, "NVIDIA: %s. AMD: the amdgpu driver shows none", gpus->absence);
    }
    struct str rest = str_of(name);
    if (!str_take_prefix(&rest, "gpu"))
        return choose_by_uuid(gpus, name, arena, chosen, err);
    if (!gpus->visible.count)
        return FAIL(err, "%s hides every GPU from the trial", gpus->hidden_by);
    uint64_t number;
    if (str_take_prefix(&rest, ":") && number_parse_count(rest, &number))
        return choose_by_number(gpus, number, arena, chosen, err);
    if (!check_order(gpus->members_unknown, err))
        return false;
    FOR_EACH (gpu, &gpus->visible)
        devices_add_once(arena, chosen, gpu);
    return true;
}
