/* Opens a tensor file, and reads its header if it has one. */
#pragma once

#include "tensor/header.h"

struct tensor_file {
    const char *path;
    int fd;
    int64_t size;
    const struct header_format *format; /* NULL for raw bytes */
    struct stored_tensors tensors;
};

/* The arena closes the file. */
MUST_CHECK bool tensor_file_open(const char *path, struct arena *arena, struct tensor_file *file, struct error *err);
/* The tensor of that name; or, with no name, the only one. */
MUST_CHECK bool tensor_file_find(const struct tensor_file *file, const char *name, const struct stored_tensor **tensor,
                                 struct error *err);
