/* An open tensor, and reading any stretch of it in row-major order, however it is stored. */
#pragma once

#include "tensor/dtype.h"
#include "tensor/shape.h"

struct tensor {
    const char *path, *name;
    const struct dtype *type;
    struct shape shape; /* before any broadcast */
    int64_t count;
    struct view view; /* gives the order; its shape may be another */

    int fd;
    int64_t offset;
    bool swaps_bytes;
    const unsigned char *copy; /* if set, this is the storage, and not the file */
};

/* A file that has shrunk gives an error. */
MUST_CHECK bool tensor_read_bytes(const struct tensor *tensor, int64_t at, size_t size, void *bytes, struct error *err);
/* Gives the elements in this machine's byte order. Several threads may read one tensor. */
MUST_CHECK bool tensor_read(const struct tensor *tensor, int64_t first, size_t count, unsigned char *elements,
                            struct error *err);
