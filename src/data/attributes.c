#include "data/attributes.h"

#include "base/numbers.h"
#include "base/sort.h"
#include "data/tokens.h"

#include <stdlib.h>
#include <string.h>

const char *attribute_value(attribute_row row, int32_t column) {
    for (int layer = 0; layer < 2; layer++) {
        const attribute_rows *table = row.tables[layer];
        int32_t at = table ? row_find(row_of(&table->entries, row.rows[layer]), column) : -1;
        if (at >= 0) {
            return text_at(&table->values, table->entries.start[row.rows[layer]] + at);
        }
    }
    return "";
}

int32_t find_column(const names *columns, const char *name) {
    int32_t found = names_find(columns, name);
    for (int32_t column = 0; found < 0 && column < names_count(columns); column++) {
        const char *known = name_at(columns, column);
        found = is_same_text(known, strlen(known), name, strlen(name)) ? column : -1;
    }
    return found;
}

int thaw_title_merit(const char *name) {
    if (is_listed(name, "title movietitle booktitle itemtitle producttitle")) {
        return 2;
    }
    return is_listed(name, "name itemname productname displayname");
}

int32_t find_title_column(const names *columns) {
    int32_t found = -1;
    for (int32_t column = 0, most = 0; column < names_count(columns); column++) {
        int merit = thaw_title_merit(name_at(columns, column));
        found = merit > most ? column : found;
        most = MAX(most, merit);
    }
    return found;
}

static thaw_status number_columns(thaw_context *context, arena *memory, const names *arrived,
                                  const names *trained, names *columns, int32_t *column_of) {
    SCRATCH(scratch);
    int32_t *order = NULL;
    if (trained) {
        TRY(names_copy(context, memory, trained, columns));
    }
    TRY(names_alphabetical(context, &scratch, arrived, &order));
    for (int32_t at = 0; at < names_count(arrived); at++) {
        const char *name = name_at(arrived, order[at]);
        column_of[order[at]] = find_column(columns, name);
        if (column_of[order[at]] < 0) {
            TRY(names_add(context, memory, columns, name, &column_of[order[at]]));
        }
    }
    return THAW_OK;
}

thaw_status attributes_group(thaw_context *context, arena *memory, const attribute_log *log,
                             const int32_t *index_of, int32_t rows, const names *trained,
                             attribute_rows *grouped) {
    SCRATCH(scratch);
    int64_t count = log->values.count;
    int32_t *column_of = NULL;
    keyed *order = NULL;
    *grouped = (attribute_rows){.entries.rows = rows};
    ALLOCATE(context, &scratch, column_of, names_count(&log->columns));
    ALLOCATE(context, &scratch, order, 2 * count);
    TRY(number_columns(context, memory, &log->columns, trained, &grouped->columns, column_of));
    for (int64_t at = 0; at < count; at++) {
        uint64_t row = (uint64_t)renumber(index_of, log->entries[at].row);
        order[at] = (keyed){row << 32 | (uint64_t)column_of[log->entries[at].column], at};
    }
    sort_keyed(order, order + count, count);

    sparse *entries = &grouped->entries;
    entries->columns = names_count(&grouped->columns);
    TRY(sparse_allocate(context, memory, entries, count, false));
    for (int64_t at = 0; at < count; at++) {
        const char *value = text_at(&log->values, order[at].index);
        bool is_replaced = at + 1 < count && order[at + 1].key == order[at].key;
        if (!is_replaced && *value) {
            entries->start[(order[at].key >> 32) + 1]++;
            entries->index[grouped->values.count] = (int32_t)(order[at].key & INT32_MAX);
            TRY(texts_add(context, memory, &grouped->values, value));
        }
    }
    for (int32_t row = 0; row < rows; row++) {
        entries->start[row + 1] += entries->start[row];
    }
    return THAW_OK;
}
