/* Numbers as other countries and spreadsheets spell them: 12,5 and 1.234,5 and 1,234,567, thousands parted by an
 * apostrophe or any kind of space, and the Unicode minus. Most spellings show what their marks mean. 1,234 and 1.234
 * do not, so show a style all of a column or file first:
 *
 *     struct number_style style = {0};
 *     FOR_EACH (cell, &column) number_style_learn(&style, *cell);
 *     if (number_respell(cell, style, &plain) == SPELLING_NUMBER) use(plain);
 */
#pragma once

#include "base/buffer.h"

/* The decimal marks that numbers have shown. A zeroed style has seen none. */
struct number_style {
    bool has_point, has_comma;
};

enum spelling {
    SPELLING_TEXT, /* not a number */
    SPELLING_NUMBER,
    SPELLING_AMBIGUOUS, /* 1,234 where the style has neither mark; 1,234 and 1.234 where it has both */
};

/* Text that is no number teaches nothing. */
void number_style_learn(struct number_style *style, struct str text);
/* A column's own style if it has shown one, or else its file's. */
struct number_style number_style_or(struct number_style column, struct number_style file);

/* Reads all of text. For a number, sets plain to the spelling that number_scan reads, with the same digits. */
enum spelling number_respell(struct str text, struct number_style style, struct buffer *plain);
/* The length of the digits and marks that text starts with: 4 for "12,5 ms". Plain spaces are not among the marks,
 * since they also part one number from the next. */
size_t number_spelling_length(struct str text);

/* One line on a text that was SPELLING_AMBIGUOUS: its two readings. Follow it with NUMBER_REMEDY or a better one. */
char *number_ambiguity(struct arena *arena, struct str text);
#define NUMBER_REMEDY                                                                                                  \
    "write numbers with a decimal point and no thousands separator (LC_ALL=C makes most programs do so)"
