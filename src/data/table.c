#include "data/table.h"

#include "base/team.h"

#include <math.h>
#include <string.h>

typedef union stored_cell {
    int64_t text; /* an index into the table's strings */
    double number;
} stored_cell;

struct thaw_table {
    arena own;
    arena *memory; /* the builder's arena until the table is finished */
    heading *columns;
    int *source;             /* each column's place among the cells of an added row */
    const char **last_given; /* each column's text in the last row */
    int column_count;
    int64_t rows;
    stored_cell *cells;
    texts strings;
};

thaw_status table_begin(thaw_context *context, arena *memory, const heading *columns, int count,
                        thaw_table **table) {
    thaw_table *made = NULL;
    ALLOCATE(context, memory, made, 1);
    ALLOCATE(context, memory, made->columns, count);
    ALLOCATE(context, memory, made->source, count);
    ALLOCATE(context, memory, made->last_given, count);
    made->memory = memory;
    for (int at = 0; at < count; at++) {
        if (columns[at].name) {
            made->columns[made->column_count] = columns[at];
            made->source[made->column_count++] = at;
        }
    }
    *table = made;
    return THAW_OK;
}

thaw_status table_keep_text(thaw_context *context, thaw_table *table, const char *text,
                            int64_t *code) {
    *code = table->strings.count;
    return texts_add(context, table->memory, &table->strings, text);
}

static bool repeats_above(const thaw_table *table, int at, const char *text) {
    if (table->columns[at].is_steady) {
        return text == table->last_given[at];
    }
    return table->rows > 0 && strcmp(thaw_table_text(table, table->rows - 1, at), text) == 0;
}

/* Text that repeats the cell above it is stored once. */
static thaw_status store_text(thaw_context *context, thaw_table *table, int at, const char *text,
                              stored_cell *stored) {
    if (repeats_above(table, at, text)) {
        *stored = stored[-table->column_count];
        return THAW_OK;
    }
    table->last_given[at] = text;
    return table_keep_text(context, table, text, &stored->text);
}

thaw_status table_add_row(thaw_context *context, thaw_table *table, const cell *cells) {
    RESERVE(context, table->memory, table->cells, (table->rows + 1) * table->column_count);
    stored_cell *row = table->cells + table->rows * table->column_count;
    for (int at = 0; at < table->column_count; at++) {
        cell given = cells[table->source[at]];
        if (table->columns[at].is_coded) {
            row[at].text = given.code;
        } else if (table->columns[at].type == THAW_TEXT) {
            TRY(store_text(context, table, at, given.text ? given.text : "", &row[at]));
        } else {
            row[at].number = given.number;
        }
    }
    table->rows++;
    return THAW_OK;
}

static thaw_status receive_rows(thaw_context *context, thaw_table *table, int from) {
    const thaw_team *team = context->team;
    texts *strings = &table->strings;
    int64_t sizes[3];
    team->swap(team->host, (thaw_parcel){0}, (thaw_parcel){sizes, sizeof sizes, from});
    RESERVE(context, table->memory, table->cells, (table->rows + sizes[0]) * table->column_count);
    RESERVE(context, table->memory, strings->start, strings->count + sizes[1]);
    RESERVE(context, table->memory, strings->bytes, strings->size + sizes[2]);
    stored_cell *cells = table->cells + table->rows * table->column_count;
    const thaw_parcel parcels[] = {
        {cells, sizes[0] * table->column_count * (int64_t)sizeof *cells, from},
        {strings->start + strings->count, sizes[1] * (int64_t)sizeof *strings->start, from},
        {strings->bytes + strings->size, sizes[2], from}};
    for (int at = 0; at < 3; at++) {
        team->swap(team->host, (thaw_parcel){0}, parcels[at]);
    }
    for (int64_t at = 0; at < sizes[0] * table->column_count; at++) {
        if (table->columns[at % table->column_count].type == THAW_TEXT) {
            cells[at].text += strings->count;
        }
    }
    for (int64_t at = 0; at < sizes[1]; at++) {
        strings->start[strings->count++] += strings->size;
    }
    table->rows += sizes[0];
    strings->size += sizes[2];
    return THAW_OK;
}

static void send_rows(const thaw_team *team, const thaw_table *table) {
    const texts *strings = &table->strings;
    int64_t sizes[] = {table->rows, strings->count, strings->size};
    const thaw_parcel parcels[] = {
        {sizes, sizeof sizes},
        {table->cells, table->rows * table->column_count * (int64_t)sizeof *table->cells},
        {strings->start, strings->count * (int64_t)sizeof *strings->start},
        {strings->bytes, strings->size}};
    for (int at = 0; at < 4; at++) {
        team->swap(team->host, parcels[at], (thaw_parcel){0});
    }
}

thaw_status table_collect(thaw_context *context, thaw_table *table) {
    if (team_rank(context->team) > 0) {
        send_rows(context->team, table);
        return THAW_OK;
    }
    for (int from = 1; from < team_size(context->team); from++) {
        TRY(receive_rows(context, table, from));
    }
    return THAW_OK;
}

thaw_table *table_finish(thaw_table *table) {
    arena_adopt(&table->own, table->memory);
    table->memory = &table->own;
    return table;
}

int64_t thaw_table_rows(const thaw_table *table) {
    return table->rows;
}

int thaw_table_columns(const thaw_table *table) {
    return table->column_count;
}

static bool has_column(const thaw_table *table, int at) {
    return at >= 0 && at < table->column_count;
}

const char *thaw_table_name(const thaw_table *table, int column) {
    return has_column(table, column) ? table->columns[column].name : NULL;
}

thaw_type thaw_table_type(const thaw_table *table, int column) {
    return has_column(table, column) ? table->columns[column].type : THAW_TEXT;
}

int thaw_table_find(const thaw_table *table, const char *name) {
    for (int at = 0; at < table->column_count; at++) {
        if (strcmp(table->columns[at].name, name) == 0) {
            return at;
        }
    }
    return -1;
}

static const stored_cell *find_cell(const thaw_table *table, int64_t row, int at, bool is_text) {
    if (row < 0 || row >= table->rows || !has_column(table, at) ||
        (table->columns[at].type == THAW_TEXT) != is_text) {
        return NULL;
    }
    return &table->cells[row * table->column_count + at];
}

const char *thaw_table_text(const thaw_table *table, int64_t row, int column) {
    const stored_cell *found = find_cell(table, row, column, true);
    return found ? text_at(&table->strings, found->text) : NULL;
}

double thaw_table_number(const thaw_table *table, int64_t row, int column) {
    const stored_cell *found = find_cell(table, row, column, false);
    return found ? found->number : NAN;
}

void thaw_table_texts(const thaw_table *table, int column, const char **cells) {
    for (int64_t row = 0; row < table->rows; row++) {
        cells[row] = thaw_table_text(table, row, column);
    }
}

void thaw_table_numbers(const thaw_table *table, int column, double *cells) {
    for (int64_t row = 0; row < table->rows; row++) {
        cells[row] = thaw_table_number(table, row, column);
    }
}

void thaw_table_free(thaw_table *table) {
    if (table) {
        arena_free(&table->own);
    }
}
