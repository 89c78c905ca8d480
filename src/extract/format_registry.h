#pragma once

#include "extract/format_reader.h"

/* Every format, then NULL. */
extern const struct format *const all_formats[];
