/* Sixteen bytes at a time, in the vector instructions of whatever CPU this is built for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A comparison gives -1 in each lane where it holds. */
typedef signed char byte_vector __attribute__((vector_size(16)));

static inline byte_vector byte_vector_load(const char *bytes)
{
    byte_vector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

static inline bool byte_vector_any(byte_vector vector)
{
    uint64_t halves[2];
    memcpy(halves, &vector, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}
