/* Words as a POSIX shell spells them. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/error.h"

/* Appends word so that a shell reads it back as it is. A plain word gets no quotes. */
void shell_add_quoted(struct buffer *out, const char *word);
/* The same, with quotes in any case. */
void shell_add_in_quotes(struct buffer *out, const char *word);
/* The same, for a place between single quotes. */
void shell_add_within_quotes(struct buffer *out, const char *text);
/* A command line to show or to paste. */
char *shell_join(struct arena *arena, const struct texts *words);
/* One word of such a line. */
char *shell_quote(struct arena *arena, const char *word);
/* Splits by quoting rules alone: nothing is expanded. */
MUST_CHECK bool shell_split(struct arena *arena, const char *text, struct texts *words, struct error *err);

/* Whether word is made only of characters that mean nothing to a shell. */
bool shell_is_plain(const char *word);

/* Takes a command apart word by word. A NUL in the text stands for something that is filled in later. */
struct shell_splitter {
    struct str text;
    size_t at;           /* after a failure, where the trouble starts */
    bool refuses_syntax; /* an unquoted operator is an error, not a part of a word */
};

/* Skips blanks, and says whether a word follows. */
bool shell_has_word(struct shell_splitter *splitter);
/* Appends the next word without its quotes. */
MUST_CHECK bool shell_take_word(struct shell_splitter *splitter, struct buffer *word, struct error *err);
/* Whether text starts with NAME=. */
bool shell_is_assignment(struct str text);
