/* Words as a POSIX shell spells them. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/error.h"

/* Appends word so that a shell reads it back as it is. A plain word gets no quotes. */
void shell_add_quoted(struct buffer *out, const char *word);
/* A command line to show or to paste. */
char *shell_join(struct arena *arena, const struct texts *words);
/* Splits by quoting rules alone: nothing is expanded. */
MUST_CHECK bool shell_split(struct arena *arena, const char *text, struct texts *words, struct error *err);
