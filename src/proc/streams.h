/* A launch's stdout and stderr. They are the slot process's own descriptors 1 and 2, and stay from one launch to the
 * next where they can, so that a child has nothing to set up. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "proc/launch.h"

#include <sys/types.h>

struct stream {
    int fd;        /* 1 or 2 */
    int inherited; /* assay's own */
    int drain;     /* the reading end of a pipe, or -1 */
    int relay;     /* the file that the pipe is copied to, or -1 */
    enum output_kind kind;
    bool is_log;
    bool is_measured; /* a regular file of its own */
    dev_t device;
    ino_t inode;
    uint64_t start, bytes; /* where this launch began to write, and how much it has */
};

struct streams {
    struct stream out, err;
    int null;
};

/* False leaves the cause in errno. */
MUST_CHECK bool streams_init(struct streams *streams);
MUST_CHECK bool streams_prepare(struct streams *streams, const struct launch *launch, struct error *err);

/* Moves what is in the stream's pipe to its file, or counts and drops it. */
void streams_drain(const struct streams *streams, struct stream *stream);
/* Brings the byte counts up to date, and gives the sum of the logs. */
uint64_t streams_measure(struct streams *streams);
/* Cuts the logs so that together they have limit bytes at most. */
void streams_cut(struct streams *streams, uint64_t limit);
/* As last measured; NAN if it is not known. */
double stream_bytes(const struct stream *stream);
/* Whether a log is not as long as what was written through its own descriptor. */
bool stream_was_reopened(const struct stream *stream);
