/* Numbers as text. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

/* Beyond this, a double cannot hold every integer. */
#define LARGEST_EXACT_INTEGER 9007199254740992.0

struct spelled_number {
    double value;
    double tick;     /* what the last printed digit is worth: 0.01 for 1.50 */
    bool is_integer; /* written with digits alone */
    bool is_inexact; /* an integer too large for a double */
};

/* Reads the finite decimal number that text starts with (-1, .5, 007, 1e-3), and gives its length, or 0. */
size_t number_scan(struct str text, struct spelled_number *number);
/* True if all of text is one such number. */
bool number_parse(struct str text, double *number);
bool number_parse_count(struct str text, uint64_t *count);

/* A whole number without fraction or exponent, any other in the shortest form that reads back. */
void number_write(struct buffer *out, double number);
char *number_text(struct arena *arena, double number);
