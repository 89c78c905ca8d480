#include "report/table.h"

size_t table_add_column(struct table *table, struct column column)
{
    ARRAY_ADD(table->arena, &table->columns, column);
    return table->columns.count - 1;
}

struct table_row *table_add_row(struct table *table)
{
    struct cell *cells = ARENA_ARRAY(table->arena, struct cell, table->columns.count);
    return ARRAY_ADD(table->arena, &table->rows, (struct table_row){.cells = cells});
}

bool table_column_is_empty(const struct table *table, size_t column)
{
    FOR_EACH (row, &table->rows)
        if (row->cells[column].plot || str_of(row->cells[column].text).len)
            return false;
    return true;
}
