/* Structs to and from JSON objects. One table of a struct's members serves both ways, so the two cannot disagree.
 * A member that is zero or empty is left out, and one that is not known is ignored. */
#pragma once

#include "base/error.h"
#include "model/value.h"

#include <stddef.h>

enum slot_type {
    SLOT_TEXT,
    SLOT_BOOL,
    SLOT_UNSIGNED,
    SLOT_INT,
    SLOT_SIZE,   /* NO_INDEX is null */
    SLOT_UINT64, /* as text, which every reader keeps exact */
    SLOT_INT64,
    SLOT_DOUBLE,
    SLOT_ENUM,
    SLOT_VALUE,
    SLOT_MEMBERS,
    SLOT_STRUCT,
    SLOT_POINTER, /* to a struct, or NULL */
    SLOT_ARRAY,   /* of items and count, whose layout is one nameless slot */
};

struct layout_slot {
    const char *name;
    size_t offset;
    enum slot_type type;
    bool is_required; /* and so written even when it is zero */
    const struct layout *layout;
    const char *const *names; /* of an enum's values */
    size_t name_count;
};

struct layout {
    size_t size;
    const struct layout_slot *slots;
    size_t count;
};

#define LAYOUT(type, ...)                                                                                              \
    {                                                                                                                  \
        sizeof(type), (const struct layout_slot[]){__VA_ARGS__}, COUNT_OF(((const struct layout_slot[]){__VA_ARGS__})) \
    }

/* Appends "name":value for each member, with commas between them and no braces around them. */
void layout_write(struct buffer *out, const struct layout *layout, const void *object);
/* Fills a zeroed object, which then shares memory with json. */
MUST_CHECK bool layout_read(struct value json, const struct layout *layout, struct arena *arena, void *object,
                            struct error *err);
