/* What a shell should offer for a word. It follows from the word's name in the usage: FILE and SPEC are files, DIR
 * and RUN folders, CMD a program, and a|b a choice. */
#pragma once

#include "cli/help.h"

enum completion_kind { COMPLETE_NOTHING, COMPLETE_WORDS, COMPLETE_FILES, COMPLETE_FOLDERS, COMPLETE_PROGRAMS };

struct completion {
    enum completion_kind kind;
    const char *words; /* parted by blanks; none needs quoting */
};

/* For the option's first value. */
struct completion completion_of_option(struct arena *arena, const struct option_row *row);
struct completion completion_of_operands(struct arena *arena, const struct command *command);
/* For the word after `assay help`. */
const char *completion_command_names(struct arena *arena);
