#include "cli/help.h"

#include "base/buffer.h"
#include "base/utf8.h"

enum { WIDTH = 80, HELP_COLUMN = 28, LAST_RANK = 100 };

/* Continues a line that has reached column, and ends it. */
static void write_wrapped(FILE *out, struct str text, size_t column, size_t indent)
{
    bool starts_line = true;
    for (struct str word; str_next_word(&text, &word); starts_line = false) {
        if (!starts_line && column + 1 + utf8_width(word) > WIDTH) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (!starts_line) {
            fputc(' ', out);
            column++;
        }
        fprintf(out, "%.*s", STR_ARG(word));
        column += utf8_width(word);
    }
    fputc('\n', out);
}

static void write_option(FILE *out, const struct option_row *row)
{
    AUTO_BUFFER label = {0};
    if (row->letter)
        buffer_printf(&label, "  -%c, --%s", row->letter, row->name);
    else
        buffer_printf(&label, "      --%s", row->name);
    if (row->values)
        buffer_printf(&label, row->traits & OPTION_VALUE_OPTIONAL ? "[=%s]" : " %s", row->values);
    if (label.len + 2 > HELP_COLUMN)
        fprintf(out, "%s\n%*s", label.data, HELP_COLUMN, "");
    else
        fprintf(out, "%-*s", HELP_COLUMN, label.data);

    AUTO_ARENA arena = {0};
    struct texts choices = texts_split(&arena, row->choices ? row->choices : "", ' ');
    const char *help =
        choices.count ? arena_printf(&arena, "%s: %s", row->help, texts_join(&arena, &choices, ", ")) : row->help;
    write_wrapped(out, str_of(help), HELP_COLUMN, HELP_COLUMN);
}

static void write_options(FILE *out, const struct option_row *rows)
{
    for (const struct option_row *row = rows; row && (row->name || row->more); row++) {
        if (row->more)
            write_options(out, row->more);
        else if (!(row->traits & OPTION_HIDDEN))
            write_option(out, row);
    }
}

void help_describe_command(FILE *out, const struct command *command)
{
    fprintf(out, "Usage: assay %s [OPTION...] %s\n\n", command->name, command->operands);
    for (struct str rest = str_of(command->description), line; str_next_piece(&rest, '\n', &line);)
        write_wrapped(out, line, 0, 0);
    fputs("\nOptions:\n", out);
    write_options(out, command->options);
    write_option(out, &(struct option_row){.name = "help", .letter = 'h', .help = "show this help"});
    if (command->examples)
        fputs("\nExamples:\n", out);
    for (struct str rest = str_of(command->examples), line; str_next_piece(&rest, '\n', &line);)
        fprintf(out, "  %.*s\n", STR_ARG(line));
}

void help_list_commands(FILE *out)
{
    fputs("assay answers: is it faster, is it still right, and why?\n\n"
          "Usage: assay COMMAND [OPTION...]\n\nCommands:\n",
          out);
    for (unsigned rank = 0; rank <= LAST_RANK; rank++)
        for (const struct command *const *command = all_commands; *command; command++)
            if ((*command)->rank == rank && (*command)->summary)
                fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs("\n'assay COMMAND --help' describes one; 'assay --version' prints the version.\n\n"
          "Exit status: 0 all is well; 1 a trial or check failed; 2 bad usage or a bad\n"
          "spec; 3 the gate found a regression; 128+N stopped by signal N.\n",
          out);
}
