/* Tells whether a file has been written to, without reading it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct file_stamp {
    bool exists;
    uint64_t device, inode, size;
    int64_t changed_ns; /* its ctime, which no program can set */
};

struct file_stamp file_stamp_take(const char *path);
bool file_stamp_equal(struct file_stamp a, struct file_stamp b);
/* File times move in ticks. This waits, if need be, until a new write would get a later time than stamp has. */
void file_stamp_outwait(struct file_stamp stamp);
