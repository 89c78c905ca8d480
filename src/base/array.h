/* Growing arrays in an arena. A zeroed one is empty.
 *
 *     struct points { struct point *items; size_t count; } points = {0};
 *     ARRAY_ADD(arena, &points, point);
 *     FOR_EACH(point, &points) draw(point);
 *
 * The capacity follows from the count, so add only to an array that grew from empty by ARRAY_ADD, and only
 * through one copy of its header. Adding moves the items.
 */
#pragma once

#include "base/arena.h"

#define ARRAY_OF(type)                                                                                                 \
    struct {                                                                                                           \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                          \
        size_t count;                                                                                                  \
    }

__attribute__((returns_nonnull)) void *array_make_room(struct arena *arena, void *items, size_t count, size_t size);

/* Appends an item, and gives its address. */
#define ARRAY_ADD(arena, array, ...)                                                                                   \
    ({                                                                                                                 \
        __auto_type array_ = (array);                                                                                  \
        __typeof__(*array_->items) item_ = __VA_ARGS__;                                                                \
        array_->items = array_make_room(arena, array_->items, array_->count, sizeof(__typeof__(item_)));               \
        array_->items[array_->count] = item_;                                                                          \
        &array_->items[array_->count++];                                                                               \
    })

/* item points at each element in turn. */
#define FOR_EACH(item, array)                                                                                          \
    for (__typeof__(&*(array)->items) item = (array)->items; /* NOLINT(bugprone-macro-parentheses) */                  \
         (item) && (item) < (array)->items + (array)->count; (item)++)

struct texts {
    const char **items;
    size_t count;
};

/* A list that is written out: an initialiser, and a pointer to one that lasts as long as its block. */
#define TEXTS(...)                                                                                                     \
    {                                                                                                                  \
        (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))                                       \
    }
#define WORDS(...) (&(struct texts)TEXTS(__VA_ARGS__))

struct indices {
    size_t *items;
    size_t count;
};

struct numbers {
    double *items;
    size_t count;
};

#define NO_INDEX ((size_t)-1)

/* The position of text, or NO_INDEX. */
size_t texts_find(const struct texts *texts, const char *text);
bool texts_contain(const struct texts *texts, const char *text);
bool texts_equal(const struct texts *a, const struct texts *b);
void texts_add_once(struct arena *arena, struct texts *texts, const char *text);
void texts_sort(struct texts *texts);
/* A deep copy, which can grow. */
struct texts texts_copy(struct arena *arena, const struct texts *texts);
char *texts_join(struct arena *arena, const struct texts *texts, const char *separator);
/* The pieces of "a,b,c". Empty text and NULL have none. */
struct texts texts_split(struct arena *arena, const char *text, char separator);
