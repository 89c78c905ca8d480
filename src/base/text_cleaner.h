/* The part of text_reader that turns saved bytes into clean text. It takes them in pieces of any size, and the result
 * does not depend on where they end. */
#pragma once

#include "base/buffer.h"

/* A zeroed cleaner stands at the start of a file. */
struct text_cleaner {
    struct buffer raw;     /* bytes that await more: the start of the file, or of a character */
    struct buffer decoded; /* scratch */
    unsigned unit_size;    /* 1, 2 or 4; 0 until the encoding is known */
    bool is_big_endian;
    enum { ESCAPE_NONE, ESCAPE_STARTED, ESCAPE_SHORT, ESCAPE_CONTROL, ESCAPE_STRING } escape;
    unsigned returns; /* CRs that are line ends unless an LF follows */
    bool has_gap;     /* NULs came last */
    bool is_within_line;
};

void text_cleaner_release(struct text_cleaner *cleaner);

/* Replaces the file's next bytes, which are those of text after from, by their clean form. Bytes that are clean
 * already are not moved. */
void text_cleaner_clean(struct text_cleaner *cleaner, struct buffer *text, size_t from, bool is_last);
