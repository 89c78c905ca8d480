#include "model/outline.h"

const char *const order_names[] = {"shuffle", "mirror", "listed", "blocks"};
const char *const origin_names[] = {"run", "import", "diff-of-runs", "diff-of-files"};

bool outline_is_paired(const struct outline *outline)
{
    return outline->origin == ORIGIN_RUN && outline->order != ORDER_BLOCKS;
}

size_t outline_pair_count(const struct outline *outline)
{
    size_t count = 0;
    FOR_EACH (variant, &outline->variants)
        count += variant->references.count;
    return count;
}
