/* What to call the variants, whose names may be whole command lines. */
#include "base/utf8.h"
#include "report/story/story.h"

/* The lengths of the whole words that all names start with, and end with. */
static void find_shared_ends(const char *const *names, size_t count, size_t *head, size_t *tail)
{
    struct str first = str_of(names[0]);
    size_t shortest = first.len;
    *head = *tail = first.len;
    for (size_t i = 1; i < count; i++) {
        struct str name = str_of(names[i]);
        size_t front = 0, back = 0;
        shortest = name.len < shortest ? name.len : shortest;
        while (front < *head && front < name.len && name.data[front] == first.data[front])
            front++;
        while (back < *tail && back < name.len && name.data[name.len - 1 - back] == first.data[first.len - 1 - back])
            back++;
        *head = front;
        *tail = back;
    }
    while (*head && first.data[*head - 1] != ' ')
        --*head;
    size_t word = *head ? *head - 1 : 0;
    while (word && first.data[word - 1] != ' ')
        word--;
    if (str_starts_with(str_skip(first, word), "-")) /* an option stays with its value */
        *head = word;
    while (*tail && (*head + *tail > shortest || first.data[first.len - *tail] != ' '))
        --*tail;
}

static void number_variants(struct story *story)
{
    size_t count = story->outline->variants.count, head, tail;
    find_shared_ends(story->labels, count, &head, &tail);
    for (size_t i = 0; i < count; i++) {
        struct str name = str_of(story->labels[i]);
        const char *part = arena_printf(story->arena, "%s%.*s%s", head ? "… " : "",
                                        STR_ARG(str_slice(name, head, name.len - tail)), tail ? " …" : "");
        story->mentions[i] = arena_printf(story->arena, "[%zu]", i + 1);
        story->labels[i] = arena_printf(story->arena, "[%zu] %s", i + 1,
                                        prose_shorten(story->arena, part, story->plan.name_width * 2 / 3));
    }
}

/* Whether all variants are points of one variant's matrix, so that its name tells them apart in no way. */
static bool are_one_family(const struct outline *outline)
{
    FOR_EACH (variant, &outline->variants)
        if (!variant->axes.count || !text_equal(variant->declared, outline->variants.items[0].declared))
            return false;
    return true;
}

void story_name_variants(struct story *story)
{
    size_t count = story->outline->variants.count;
    bool is_family = are_one_family(story->outline);
    story->labels = ARENA_ARRAY(story->arena, const char *, count);
    story->mentions = ARENA_ARRAY(story->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const struct variant_outline *variant = &story->outline->variants.items[i];
        struct str name = str_of(variant->name), point = name;
        if (is_family && variant->declared && str_take_prefix(&point, variant->declared) &&
            str_take_prefix(&point, ","))
            name = point;
        story->labels[i] = prose_text(story->arena, name.data);
        story->mentions[i] = prose_name(story->arena, name.data);
        story->is_numbered = story->is_numbered || utf8_width(str_of(story->labels[i])) > story->plan.name_width;
    }
    /* A legend helps only while it is short; otherwise long names wrap. */
    story->is_numbered = story->is_numbered && count > 1 && count <= 9 && !is_family;
    if (story->is_numbered)
        number_variants(story);
}

void story_tell_legend(struct story *story)
{
    if (story->is_numbered && story->plan.can_fold)
        story_add(story, BLOCK_PARAGRAPH, TONE_PLAIN, "In full:");
    for (size_t i = 0; story->is_numbered && i < story->outline->variants.count; i++) {
        const char *name = story->outline->variants.items[i].name;
        story_say(story, BLOCK_STATEMENT, TONE_PLAIN, "[%zu] %s", i + 1,
                  story->plan.can_fold ? prose_name(story->arena, name) : prose_text(story->arena, name));
    }
}
