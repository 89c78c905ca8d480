/* AMD GPUs, through the files of the amdgpu driver. */
#include "base/file.h"
#include "base/number.h"
#include "host/device.h"
#include "host/facts.h"
#include "host/sysfs.h"

#include <endian.h>
#include <inttypes.h>

struct amd_gpu {
    const char *folder, *hwmon, *temperature; /* the last two may be NULL */
};

/* gpu_metrics has another layout in each revision. This is 1.5, of the MI300; no other is read. */
enum { FORMAT_AT = 2, REVISION_AT = 3, ENERGY_AT = 88, THROTTLE_AT = 104, METRICS_LIMIT = 65536 };
#define JOULES_PER_TICK (1.0 / 65536)

struct amd_metrics {
    double energy;
    bool throttled;
};

static struct amd_metrics read_metrics(const struct amd_gpu *gpu)
{
    AUTO_ARENA arena = {0};
    AUTO_BUFFER table = {0};
    AUTO_ERROR ignored = {0};
    const char *path = sysfs_path(&arena, arena_printf(&arena, "%s/gpu_metrics", gpu->folder));
    uint64_t energy;
    uint32_t throttle;
    if (!file_read(path, METRICS_LIMIT, &table, &ignored) || table.len < THROTTLE_AT + sizeof throttle ||
        table.data[FORMAT_AT] != 1 || table.data[REVISION_AT] != 5)
        return (struct amd_metrics){.energy = NAN};
    memcpy(&energy, table.data + ENERGY_AT, sizeof energy);
    memcpy(&throttle, table.data + THROTTLE_AT, sizeof throttle);
    /* The driver fills what the firmware does not give with ones. */
    return (struct amd_metrics){.energy = energy == UINT64_MAX ? NAN : (double)le64toh(energy) * JOULES_PER_TICK,
                                .throttled = throttle != 0 && throttle != UINT32_MAX};
}

static bool amd_temperature(const struct device *device, double *celsius, struct error *err)
{
    const struct amd_gpu *gpu = device->state;
    if (!gpu->temperature)
        return FAIL(err, "the amdgpu driver shows no temperature in %s/hwmon", gpu->folder);
    return hwmon_read_temperature(gpu->temperature, celsius, err);
}

static void amd_read(const struct device *device, struct reading *reading)
{
    const struct amd_gpu *gpu = device->state;
    reading->clock_mhz = sysfs_number_in(gpu->hwmon, "freq1_input") / 1e6;
    reading->memory_clock_mhz = sysfs_number_in(gpu->hwmon, "freq2_input") / 1e6;
    reading->power = sysfs_number_in(gpu->hwmon, "power1_input") / 1e6;
    if (isnan(reading->power))
        reading->power = sysfs_number_in(gpu->hwmon, "power1_average") / 1e6;
    reading->throttled[THROTTLE_HARDWARE] = read_metrics(gpu).throttled;
}

static double amd_energy(const struct device *device, const struct energy_counter *counter)
{
    (void)counter;
    return read_metrics(device->state).energy;
}

static void amd_describe(const struct device *device, struct arena *arena, struct members *facts)
{
    const struct amd_gpu *gpu = device->state;
    const char *version = sysfs_text(arena, "/sys/module/amdgpu/version");
    facts_put_text(arena, facts, "driver", version ? arena_printf(arena, "amdgpu %s", version) : "amdgpu");
    facts_put_number(arena, facts, "power_limit", sysfs_number_in(gpu->hwmon, "power1_cap") / 1e6);
    facts_put_text(arena, facts, "clock_policy",
                   sysfs_text(arena, "%s/power_dpm_force_performance_level", gpu->folder));
}

static const struct device_kind amd_kind = {amd_temperature, amd_read, amd_energy, amd_describe};

/* The partitions of one card share its folder, and so its name. */
static struct device describe_gpu(struct arena *arena, const char *folder, struct texts *cards)
{
    struct amd_gpu *gpu = ARENA_NEW(arena, struct amd_gpu);
    struct texts hwmons = sysfs_numbered(arena, arena_printf(arena, "%s/hwmon", folder), "hwmon", "");
    gpu->folder = folder;
    gpu->hwmon = hwmons.count ? hwmons.items[0] : NULL;
    gpu->temperature =
        hwmon_find_temperature(arena, gpu->hwmon, "edge") ?: hwmon_find_temperature(arena, gpu->hwmon, "junction");
    texts_add_once(arena, cards, folder);
    const char *id = sysfs_text(arena, "%s/unique_id", folder);
    struct device device = {.kind = &amd_kind,
                            .name = arena_printf(arena, "gpu%zu", texts_find(cards, folder)),
                            .uuid = id ? arena_printf(arena, "GPU-%s", id) : NULL,
                            .model = sysfs_text(arena, "%s/product_name", folder),
                            .state = gpu};
    if (isnan(read_metrics(gpu).energy))
        device.no_energy = "assay reads an AMD GPU's energy only from revision 1.5 of gpu_metrics (MI300)";
    else
        ARRAY_ADD(arena, &device.counters, (struct energy_counter){.range = NAN});
    return device;
}

static uint64_t property(struct arena *arena, const char *properties, const char *name)
{
    uint64_t number;
    return number_parse_count(str_of(sysfs_field(arena, properties, name)), &number) ? number : 0;
}

/* A partition's number stands where the PCI function would. */
static const char *pci_folder(struct arena *arena, const char *properties)
{
    uint64_t location = property(arena, properties, "location_id");
    const char *slot = arena_printf(arena, "/sys/bus/pci/devices/%04" PRIx64 ":%02" PRIx64 ":%02" PRIx64,
                                    property(arena, properties, "domain"), location >> 8, location >> 3 & 31);
    const char *exact = arena_printf(arena, "%s.%" PRIu64, slot, location & 7);
    return sysfs_text(arena, "%s/power_dpm_force_performance_level", exact) ? exact : arena_printf(arena, "%s.0", slot);
}

/* ROCm numbers GPUs by these nodes. Those that a cgroup hides cannot be read. */
static struct devices find_by_compute_node(struct arena *arena, const struct texts *nodes)
{
    struct devices gpus = {0};
    struct texts cards = {0};
    FOR_EACH (node, nodes) {
        const char *properties = sysfs_text(arena, "%s/properties", *node);
        if (!property(arena, properties, "simd_count"))
            continue;
        struct device *gpu = ARRAY_ADD(arena, &gpus, describe_gpu(arena, pci_folder(arena, properties), &cards));
        uint64_t id = property(arena, properties, "unique_id");
        if (id)
            gpu->uuid = arena_printf(arena, "GPU-%016" PRIx64, id);
    }
    return gpus;
}

static struct devices find_by_card(struct arena *arena)
{
    struct devices gpus = {0};
    struct texts cards = {0}, entries = sysfs_numbered(arena, "/sys/class/drm", "card", "");
    FOR_EACH (card, &entries)
        if (text_equal(sysfs_text(arena, "%s/device/vendor", *card), "0x1002"))
            ARRAY_ADD(arena, &gpus, describe_gpu(arena, arena_printf(arena, "%s/device", *card), &cards));
    return gpus;
}

struct devices amd_find(struct arena *arena)
{
    struct texts nodes = sysfs_numbered(arena, "/sys/class/kfd/kfd/topology/nodes", "", "");
    return nodes.count ? find_by_compute_node(arena, &nodes) : find_by_card(arena);
}
