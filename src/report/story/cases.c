/* What to call the cases, in tables and in sentences. */
#include "report/story/story.h"

const char *story_find_case_axis(const struct story *story)
{
    AUTO_ARENA scratch = {0};
    FOR_EACH (point, &story->outline->cases)
        if (point->axes.count != 1 || !text_equal(value_display(&scratch, point->axes.items[0].value), point->name))
            return NULL;
    return story->outline->axes.count == 1 ? prose_text(story->arena, story->outline->axes.items[0]) : NULL;
}

const char *story_case_title(const struct story *story)
{
    return story->case_axis ? story->case_axis : "case";
}

const char *story_case_name(const struct story *story, size_t case_index)
{
    bool is_alone = story->outline->cases.count == 1 && !story->outline->axes.count;
    return is_alone ? "" : prose_text(story->arena, story->outline->cases.items[case_index].name);
}

const char *story_case_phrase(const struct story *story, size_t case_index)
{
    return *story_case_name(story, case_index)
               ? prose_text(story->arena, case_phrase(story->arena, &story->outline->cases.items[case_index]))
               : "";
}

const char *story_case_list(const struct story *story, const struct texts *phrases, size_t most)
{
    const char *axis = story->case_axis ? arena_printf(story->arena, "%s=", story->case_axis) : NULL;
    struct texts items = {0};
    bool said_axis = false;
    FOR_EACH (phrase, phrases) {
        struct str value = str_of(*phrase);
        bool has_axis = axis && str_take_prefix(&value, axis);
        ARRAY_ADD(story->arena, &items, said_axis ? value.data : *phrase);
        said_axis = has_axis;
    }
    return prose_names(story->arena, &items, most);
}

const char *story_place(const struct story *story, const struct summary *summary)
{
    const char *name = story_case_phrase(story, summary->case_index),
               *series = wording_series(story->arena, summary->keys);
    if (!*name && !*series)
        return "";
    return prose_name(story->arena, arena_printf(story->arena, "%s%s%s", name, *name && *series ? ":" : "", series));
}
