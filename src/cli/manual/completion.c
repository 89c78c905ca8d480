#include "cli/manual/completion.h"

#include "extract/format.h"

static enum completion_kind kind_named(const char *usage)
{
    static const struct {
        const char *name;
        enum completion_kind kind;
    } kinds[] = {
        {"FILE", COMPLETE_FILES},       {"SPEC", COMPLETE_FILES},     {"WHERE", COMPLETE_FILES},
        {"DIR", COMPLETE_FOLDERS},      {"RUN", COMPLETE_FOLDERS},    {"CMD", COMPLETE_PROGRAMS},
        {"COMMAND", COMPLETE_PROGRAMS}, {"SHELL", COMPLETE_PROGRAMS},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(usage, kinds[i].name))
            return kinds[i].kind;
    return COMPLETE_NOTHING;
}

static struct completion offer_words(struct arena *arena, struct texts words)
{
    return (struct completion){COMPLETE_WORDS, texts_join(arena, &words, " ")};
}

struct completion completion_of_option(struct arena *arena, const struct option_row *row)
{
    if (row->choices)
        return (struct completion){COMPLETE_WORDS, row->choices};
    if (text_equal(row->name, "as"))
        return offer_words(arena, format_names(arena));
    return (struct completion){row->values ? kind_named(row->values) : COMPLETE_NOTHING};
}

struct completion completion_of_operands(struct arena *arena, const struct command *command)
{
    const char *usage = command->operands;
    if (!*usage)
        return (struct completion){COMPLETE_NOTHING};
    if (strchr(usage, '|') && !strchr(usage, ' ')) {
        struct str choices = str_of(usage);
        if (str_take_prefix(&choices, "["))
            choices.len--;
        return offer_words(arena, texts_split(arena, arena_str(arena, choices), '|'));
    }
    enum completion_kind kind = kind_named(usage);
    return (struct completion){kind == COMPLETE_NOTHING ? COMPLETE_FILES : kind};
}

const char *completion_command_names(struct arena *arena)
{
    struct commands commands = help_commands(arena);
    struct texts names = {0};
    FOR_EACH (command, &commands)
        ARRAY_ADD(arena, &names, command->name);
    return texts_join(arena, &names, " ");
}
