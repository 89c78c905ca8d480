/* Stands in for libnvidia-ml.so.1. Its state is a folder, FAKE_NVML, with a file for each value, so that a test or a
 * trial can change it: `count`, `0/temperature`. A missing file is "not supported", and "!15" returns status 15. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, UNINITIALISED = 1, BAD_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, WRONG_VERSION = 25 };
enum { MAX_GPUS = 16, TEXT_SIZE = 96, PATH_SIZE = 4096 };

static char gpus[MAX_GPUS], mig_instances[MAX_GPUS];
static int users;

static int read_text(const char *gpu, const char *name, char *text, unsigned size)
{
    char path[PATH_SIZE];
    if (gpu)
        snprintf(path, sizeof path, "%s/%d/%s", getenv("FAKE_NVML"), (int)(gpu - gpus), name);
    else
        snprintf(path, sizeof path, "%s/%s", getenv("FAKE_NVML"), name);
    if (!users)
        return UNINITIALISED;
    FILE *file = fopen(path, "re");
    if (!file)
        return NOT_SUPPORTED;
    int status = fgets(text, (int)size, file) ? OK : NOT_SUPPORTED;
    fclose(file);
    if (status != OK)
        return status;
    text[strcspn(text, "\n")] = '\0';
    return text[0] == '!' ? (int)strtol(text + 1, NULL, 10) : OK;
}

static int read_long(const char *gpu, const char *name, unsigned long long *number)
{
    char text[TEXT_SIZE];
    int status = read_text(gpu, name, text, sizeof text);
    *number = status == OK ? strtoull(text, NULL, 0) : 0;
    return status;
}

static int read_number(const char *gpu, const char *name, unsigned *number)
{
    unsigned long long wide;
    int status = read_long(gpu, name, &wide);
    *number = (unsigned)wide;
    return status;
}

int nvmlInit_v2(void)
{
    unsigned count;
    users++;
    int status = read_number(NULL, "count", &count);
    users -= status != OK;
    return status;
}

int nvmlShutdown(void)
{
    users--;
    return OK;
}

const char *nvmlErrorString(int status)
{
    switch (status) {
    case NOT_SUPPORTED:
        return "Not Supported";
    case 9:
        return "Driver Not Loaded";
    case 15:
        return "GPU is lost";
    case 18:
        return "Driver/library version mismatch";
    default:
        return "Unknown Error";
    }
}

int nvmlSystemGetDriverVersion(char *text, unsigned size)
{
    return read_text(NULL, "driver", text, size);
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    return read_number(NULL, "count", count);
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, char **gpu)
{
    char text[TEXT_SIZE];
    if (index >= MAX_GPUS)
        return BAD_ARGUMENT;
    *gpu = gpus + index;
    return read_text(*gpu, "uuid", text, sizeof text);
}

int nvmlDeviceGetHandleByUUID(const char *uuid, char **instance)
{
    char text[TEXT_SIZE];
    for (int i = 0; i < MAX_GPUS; i++) {
        *instance = mig_instances + i;
        if (read_text(gpus + i, "mig", text, sizeof text) == OK && strcmp(text, uuid) == 0)
            return OK;
    }
    return NOT_FOUND;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const char *instance, char **gpu)
{
    *gpu = gpus + (instance - mig_instances);
    return OK;
}

int nvmlDeviceGetName(const char *gpu, char *text, unsigned size)
{
    return read_text(gpu, "name", text, size);
}

int nvmlDeviceGetUUID(const char *gpu, char *text, unsigned size)
{
    return read_text(gpu, "uuid", text, size);
}

struct temperature {
    unsigned version, sensor, celsius;
};

int nvmlDeviceGetTemperatureV(const char *gpu, struct temperature *reading)
{
    return reading->version == 0x0100000C ? read_number(gpu, "temperature", &reading->celsius) : WRONG_VERSION;
}

int nvmlDeviceGetTemperature(const char *gpu, int sensor, unsigned *celsius)
{
    int status = sensor == 0 ? read_number(gpu, "old_temperature", celsius) : BAD_ARGUMENT;
    return status == NOT_SUPPORTED ? read_number(gpu, "temperature", celsius) : status;
}

int nvmlDeviceGetClockInfo(const char *gpu, int kind, unsigned *mhz)
{
    return read_number(gpu, kind == 2 ? "memory_clock" : "clock", mhz);
}

int nvmlDeviceGetMaxClockInfo(const char *gpu, int kind, unsigned *mhz)
{
    return read_number(gpu, kind == 2 ? "max_memory_clock" : "max_clock", mhz);
}

int nvmlDeviceGetPowerUsage(const char *gpu, unsigned *milliwatts)
{
    return read_number(gpu, "power", milliwatts);
}

int nvmlDeviceGetEnforcedPowerLimit(const char *gpu, unsigned *milliwatts)
{
    return read_number(gpu, "power_limit", milliwatts);
}

int nvmlDeviceGetTotalEnergyConsumption(const char *gpu, unsigned long long *millijoules)
{
    return read_long(gpu, "energy", millijoules);
}

/* Under its older name only, and nvmlDeviceGetTemperatureThreshold not at all: real drivers lack functions too. */
int nvmlDeviceGetCurrentClocksThrottleReasons(const char *gpu, unsigned long long *bits)
{
    return read_long(gpu, "reasons", bits);
}

struct field {
    unsigned id, scope;
    int64_t time_us, latency_us;
    int type, status;
    unsigned long long value;
};

int nvmlDeviceGetFieldValues(const char *gpu, int count, struct field *fields)
{
    for (struct field *field = fields; field < fields + count; field++) {
        char name[TEXT_SIZE];
        snprintf(name, sizeof name, "field%u", field->id);
        field->type = 3;
        field->status = read_long(gpu, name, &field->value);
    }
    return OK;
}
