/* Finds the JSON documents among a log's lines. Other programs' lines may stand before, between and inside them, and
 * one that is cut off is closed, so that its whole parts can be read. */
#pragma once

#include "base/lookup.h"
#include "model/value.h"

struct json_document {
    struct str text;     /* valid JSON, good during the call */
    size_t first_line;   /* as counted by the caller */
    size_t damaged_line; /* the first that looked like a part of it but did not fit, or 0 */
    bool is_cut_off;
    bool is_too_large; /* it was cut off at LARGEST_JSON_DOCUMENT */
};

enum { LARGEST_JSON_DOCUMENT = 256 << 20, DEEPEST_JSON_NESTING = 100 };

/* Put before the name of a member that its object has already, so that both are kept. */
#define JSON_REPEAT_MARK "(again) "

enum json_expectation { EXPECT_VALUE, EXPECT_FIRST_VALUE, EXPECT_NAME, EXPECT_FIRST_NAME, EXPECT_COLON, EXPECT_COMMA };

struct json_mark {
    size_t len, depth;
    size_t closable_len, closable_depth; /* the last place where brackets alone would end the document */
    enum json_expectation expected;
    bool has_member;
};

/* Set found and context, and leave the rest zeroed. */
struct json_finder {
    void (*found)(void *context, const struct json_document *document);
    void *context;

    struct buffer text, closers;
    struct json_mark now, safe;
    struct json_document document;
    bool is_indented;

    struct arena arena;
    size_t objects, object_at_depth[DEEPEST_JSON_NESTING + 1]; /* numbered from 1 */
    struct lookup names;                                       /* a depth and a name -> its place in last_objects */
    struct indices last_objects;
};

/* True if the line belongs to a document. */
bool json_finder_take(struct json_finder *finder, struct str line, size_t line_number);
/* Hands over a document that is still open, and frees the memory. */
void json_finder_finish(struct json_finder *finder);

/* Whether an object lost its end when its document was cut off. */
bool json_is_cut_off(struct value object);
/* What stands at a path such as "context/host_name", or nil. */
struct value json_at(struct value value, const char *path);
/* Nil if value is no list, or too short. */
struct value json_item(struct value value, size_t position);
bool json_has(struct value value, const char *path);
