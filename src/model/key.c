#include "model/key.h"

const struct key *keys_find(const struct key *keys, const char *name)
{
    for (const struct key *key = keys; key->name || key->keys; key++) {
        const struct key *found = !key->name ? keys_find(key->keys, name) : text_equal(key->name, name) ? key : NULL;
        if (found)
            return found;
    }
    return NULL;
}

void keys_add_names(const struct key *keys, struct arena *arena, struct texts *names)
{
    for (const struct key *key = keys; key->name || key->keys; key++) {
        if (key->name)
            texts_add_once(arena, names, key->name);
        else
            keys_add_names(key->keys, arena, names);
    }
}
