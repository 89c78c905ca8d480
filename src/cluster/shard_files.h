/* Where a shard's logs lie in a merged run. trials/ and cases/ are named by case, so all shards share them. The rest of
 * the first shard keeps its place too, and that of the others goes to shards/K-of-N/. */
#pragma once

#include "cluster/shards.h"

/* path is below the shard's folder, or NULL. */
const char *shard_moved_path(const struct shards *shards, const struct record *shard, const char *path,
                             struct arena *arena);
/* Copies all but the run's own files and its results. Links are copied as links, and never followed. */
MUST_CHECK bool shard_copy_files(const struct shards *shards, const struct record *shard, const char *merged_folder,
                                 struct error *err);
