#include "proc/streams.h"

#include "base/file.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static bool stream_init(struct stream *stream, int fd)
{
    *stream = (struct stream){.fd = fd,
                              .inherited = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
                              .drain = -1,
                              .relay = -1,
                              .kind = OUTPUT_INHERIT};
    return stream->inherited >= 0;
}

bool streams_init(struct streams *streams)
{
    streams->null = open("/dev/null", O_RDWR | O_CLOEXEC);
    return streams->null >= 0 && dup2(streams->null, STDIN_FILENO) >= 0 && stream_init(&streams->out, STDOUT_FILENO) &&
           stream_init(&streams->err, STDERR_FILENO);
}

static bool stream_become(struct stream *stream, int fd, enum output_kind kind)
{
    if (dup2(fd, stream->fd) < 0)
        return false;
    file_close_at(&stream->drain);
    file_close_at(&stream->relay);
    *stream = (struct stream){.fd = stream->fd, .inherited = stream->inherited, .drain = -1, .relay = -1, .kind = kind};
    return true;
}

static bool stream_is_file(const struct stream *stream, const struct stat *status)
{
    return stream->is_measured && stream->device == status->st_dev && stream->inode == status->st_ino;
}

static bool stream_can_stay(struct stream *stream, const struct output *output)
{
    struct stat status;
    return stream->kind == OUTPUT_FILE && output->kind == OUTPUT_FILE && stream->is_measured && !stream->bytes &&
           stream->relay < 0 && stat(output->path, &status) == 0 && stream_is_file(stream, &status) &&
           status.st_size == 0 && lseek(stream->fd, 0, SEEK_SET) == 0;
}

static bool stream_open_file(struct stream *stream, const struct output *output)
{
    if (stream_can_stay(stream, output))
        return true;
    int appends = output->kind == OUTPUT_APPEND ? O_APPEND : 0;
    /* Without O_NONBLOCK, a named pipe with no reader would hang the slot. */
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | (appends ? appends : O_TRUNC);
    AUTO_CLOSE int fd = open(output->path, flags, 0666);
    struct stat status;
    if (fd < 0 || fcntl(fd, F_SETFL, appends) != 0 || fstat(fd, &status) != 0 ||
        !stream_become(stream, fd, output->kind))
        return false;
    stream->is_measured = S_ISREG(status.st_mode);
    stream->device = status.st_dev;
    stream->inode = status.st_ino;
    stream->start = (uint64_t)status.st_size;
    return true;
}

static bool stream_open_pipe(struct stream *stream)
{
    if (stream->kind == OUTPUT_DRAIN)
        return fcntl(stream->fd, F_SETFL, 0) == 0; /* the last program may have made it non-blocking */
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    AUTO_CLOSE int writer = ends[1];
    if (!stream_become(stream, writer, OUTPUT_DRAIN)) {
        close(ends[0]);
        return false;
    }
    stream->drain = ends[0];
    return true;
}

/* Puts a pipe in front of the stream's file. */
static bool stream_start_relay(struct stream *stream)
{
    int ends[2];
    if (!stream->is_log || !stream->is_measured)
        return true;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    AUTO_CLOSE int writer = ends[1];
    stream->drain = ends[0];
    stream->relay = fcntl(stream->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return stream->relay >= 0 && fcntl(stream->drain, F_SETFL, O_NONBLOCK) == 0 && dup2(writer, stream->fd) >= 0;
}

static int stream_file(const struct stream *stream)
{
    return stream->relay >= 0 ? stream->relay : stream->fd;
}

static bool stream_prepare(struct stream *stream, const struct output *output, int null, struct error *err)
{
    if (output->kind == OUTPUT_FILE || output->kind == OUTPUT_APPEND) {
        if (!stream_open_file(stream, output))
            return FAIL_ERRNO(err, "cannot write to %s", output->path);
    } else if (output->kind == OUTPUT_DRAIN) {
        if (!stream_open_pipe(stream))
            return FAIL_ERRNO(err, "cannot make a pipe for the output");
    } else if (stream->kind != output->kind &&
               !stream_become(stream, output->kind == OUTPUT_INHERIT ? stream->inherited : null, output->kind)) {
        return FAIL_ERRNO(err, "cannot redirect the output");
    }
    stream->is_log = output->is_log;
    stream->bytes = 0;
    return true;
}

bool streams_prepare(struct streams *streams, const struct launch *launch, struct error *err)
{
    struct stream *out = &streams->out, *errors = &streams->err;
    if (!stream_prepare(out, &launch->out, streams->null, err) ||
        !stream_prepare(errors, &launch->err, streams->null, err))
        return false;
    /* One file needs one offset, or each stream would write over the other. */
    bool are_one =
        out->is_measured && stream_is_file(errors, &(struct stat){.st_dev = out->device, .st_ino = out->inode});
    out->is_log |= are_one && errors->is_log;
    if (launch->relays_logs && (!stream_start_relay(out) || (!are_one && !stream_start_relay(errors))))
        return FAIL_ERRNO(err, "cannot make a pipe for the output");
    return !are_one || stream_become(errors, out->fd, out->kind) || FAIL_ERRNO(err, "cannot redirect the output");
}

/* Kept apart, so that its buffer is no part of every launch's memory. A full disk shows later, as for any log. */
__attribute__((noinline)) static void relay(const struct stream *stream)
{
    enum { LARGEST_PIPE = 1 << 20 };
    char chunk[16 * 1024];
    ssize_t got = 1;
    for (size_t moved = 0; moved < LARGEST_PIPE && got > 0; moved += (size_t)got)
        if ((got = read(stream->drain, chunk, sizeof chunk)) > 0 &&
            !file_write_all(stream->relay, (struct str){chunk, (size_t)got}))
            return;
}

void streams_drain(const struct streams *streams, struct stream *stream)
{
    enum { MORE_THAN_A_PIPE_HOLDS = 1 << 30 };
    if (stream->relay >= 0) {
        relay(stream);
        return;
    }
    ssize_t moved = splice(stream->drain, NULL, streams->null, NULL, MORE_THAN_A_PIPE_HOLDS, SPLICE_F_NONBLOCK);
    stream->bytes += moved > 0 ? (uint64_t)moved : 0;
}

static uint64_t stream_log_bytes(const struct stream *stream)
{
    return stream->is_log && stream->is_measured ? stream->bytes : 0;
}

static uint64_t stream_measure(const struct streams *streams, struct stream *stream)
{
    struct stat status;
    if (stream->drain >= 0)
        streams_drain(streams, stream);
    if (stream->is_measured && fstat(stream_file(stream), &status) == 0)
        stream->bytes = (uint64_t)status.st_size > stream->start ? (uint64_t)status.st_size - stream->start : 0;
    return stream_log_bytes(stream);
}

uint64_t streams_measure(struct streams *streams)
{
    return stream_measure(streams, &streams->out) + stream_measure(streams, &streams->err);
}

static void stream_cut(struct stream *stream, uint64_t limit)
{
    if (stream_log_bytes(stream) > limit && ftruncate(stream_file(stream), (off_t)(stream->start + limit)) == 0)
        stream->bytes = limit;
}

void streams_cut(struct streams *streams, uint64_t limit)
{
    /* The shorter log may hold the one line that explains the flood in the other. */
    bool out_is_shorter = stream_log_bytes(&streams->out) < stream_log_bytes(&streams->err);
    struct stream *shorter = out_is_shorter ? &streams->out : &streams->err;
    struct stream *longer = out_is_shorter ? &streams->err : &streams->out;
    stream_cut(shorter, limit / 2);
    stream_cut(longer, limit - stream_log_bytes(shorter));
}

double stream_bytes(const struct stream *stream)
{
    return stream->is_measured || stream->kind == OUTPUT_DRAIN ? (double)stream->bytes : NAN;
}

bool stream_was_reopened(const struct stream *stream)
{
    return stream->kind == OUTPUT_FILE && stream->relay < 0 && stream_log_bytes(stream) &&
           lseek(stream->fd, 0, SEEK_CUR) != (off_t)stream->bytes;
}
