/* A grid of shaded cells. */
#pragma once

#include "report/html/chart/svg.h"

enum { HEAT_SHADES = 6 };

struct heat_cell {
    size_t row, column;
    enum look look;
    unsigned shade;   /* from 1 to HEAT_SHADES; 0 for a cell that has a status in place of a value */
    const char *text; /* written in it, if there is room */
    const char *tip;
};

/* One step of the key below the grid. */
struct heat_swatch {
    enum look look;
    unsigned shade;
};

struct heat_map {
    const char *row_title, *column_title;
    struct texts rows, columns;
    ARRAY_OF(struct heat_cell) cells;
    ARRAY_OF(struct heat_swatch) key;
    const char *key_start, *key_end; /* what its two ends stand for */
};

/* The <svg>, or NULL if there is no cell. */
const char *heat_map_draw(struct arena *arena, const struct heat_map *map);
