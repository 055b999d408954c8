/* Files of users' or items' attributes. The whole file is gathered first, because how a cell is
 * read may depend on any other in its column. */
#include "data/log.h"
#include "io/read/id_column.h"
#include "io/read/spelling.h"

#include <string.h>
#include <uninorm.h>

typedef struct attribute_column {
    int32_t name; /* in the log's columns; -1 if the column is not an attribute */
    spelling spelled;
} attribute_column;

typedef struct attribute_file {
    thaw_data *data;
    thaw_side side;
    table_top top;
    int id_column;
    id_form form;
    attribute_column *columns;
    texts cells; /* `width` to a row */
    char *normal;
} attribute_file;

/* Without a header, what follows an item's id is its title if it reads like one. */
static bool is_unnamed_title(const attribute_file *job, int column) {
    if (job->top.header || job->side != THAW_ITEMS || column != job->id_column + 1) {
        return false;
    }
    column_look look = look_at(job->top.rows, job->top.count, column);
    return 2 * look.with_spaces > look.filled && look.distinct >= 0.9 * look.filled && !look.dates;
}

static thaw_status recognise(input *file, void *shared, const table_top *top) {
    attribute_file *job = shared;
    names headings = {0};
    job->top = *top;
    TRY(find_id_column(file, top, (role)job->side, &job->data->ids[job->side], &job->id_column));
    job->form = find_id_form(file, top, job->id_column);
    ALLOCATE(file->context, &file->memory, job->columns, top->width);
    for (int column = 0; column < top->width; column++) {
        const char *name = is_unnamed_title(job, column) ? "title" : heading_of(top, column);
        job->columns[column].name = -1;
        if (column == job->id_column || (column == 0 && top->header && names_an_index(name))) {
            continue;
        }
        char position[32];
        snprintf(position, sizeof position, "column%d", column + 1);
        name = *name ? name : position;
        int32_t index = 0;
        if (names_find(&headings, name) >= 0) {
            return REFUSE(file, line_of(top), "two columns are named '%.60s'", name);
        }
        TRY(names_add(file->context, &file->memory, &headings, name, &index));
        TRY(names_add(file->context, &job->data->memory, &job->data->attributes[job->side].columns,
                      name, &job->columns[column].name));
    }
    return THAW_OK;
}

/* Text that looks the same must be the same: accents composed, and no-break spaces plain. */
static thaw_status add_cell(input *file, attribute_file *job, const char *cell) {
    texts *cells = &job->cells;
    const char *at = cell;
    while ((signed char)*at > 0) {
        at++;
    }
    if (!*at) {
        return texts_add(file->context, &file->memory, cells, cell);
    }
    /* Composing makes no text more than three times as long, so this buffer is the one used. */
    size_t size = 3 * strlen(cell) + 8;
    RESERVE(file->context, &file->memory, job->normal, (int64_t)size);
    char *normal = (char *)u8_normalize(UNINORM_NFC, (const uint8_t *)cell, strlen(cell) + 1,
                                        (uint8_t *)job->normal, &size);
    if (!normal) {
        return FAIL(file->context, THAW_NO_MEMORY, "out of memory");
    }
    char *end = normal;
    for (at = normal; *at; at++) {
        bool is_space = at[0] == '\xC2' && at[1] == '\xA0';
        at += is_space;
        *end++ = (char)(is_space ? ' ' : *at);
    }
    *end = '\0';
    return texts_add(file->context, &file->memory, cells, normal);
}

static thaw_status take_row(input *file, attribute_file *job, const text_row *row) {
    char *id = row->fields[job->id_column];
    TRY(clean_id(file, job->form, id, row->line));
    if (!*id) {
        skip_row(file, SKIP_NO_ID, row->line);
        return THAW_OK;
    }
    for (int column = 0; column < job->top.width; column++) {
        if (job->columns[column].name < 0) {
            TRY(texts_add(file->context, &file->memory, &job->cells, row->fields[column]));
            continue;
        }
        const char *cell = trim(row->fields[column]);
        spelling_note(&job->columns[column].spelled, cell, row->line);
        TRY(add_cell(file, job, is_missing(cell) ? "" : cell));
    }
    return THAW_OK;
}

static thaw_status take(input *file, void *shared, const text_row *rows, int64_t count) {
    for (int64_t at = 0; at < count; at++) {
        TRY(take_row(file, shared, &rows[at]));
    }
    return THAW_OK;
}

/* In a repeated row an empty cell erases nothing: shops list a product's variants that way. */
static thaw_status add_row(input *file, attribute_file *job, int64_t first, int32_t row,
                           bool is_repeat) {
    for (int column = 0; column < job->top.width; column++) {
        attribute_entry entry = {row, job->columns[column].name};
        const char *cell = text_at(&job->cells, first + column);
        if (entry.column >= 0 && (*cell || !is_repeat)) {
            RESERVE(file->context, &file->memory, job->normal, respelled_size(cell));
            TRY(log_add_value(file->context, job->data, job->side, entry,
                              respell(&job->columns[column].spelled, cell, job->normal)));
        }
    }
    return THAW_OK;
}

static thaw_status add_rows(input *file, attribute_file *job) {
    thaw_data *data = job->data;
    int32_t known = names_count(&data->ids[job->side]);
    int64_t repeats = 0;
    const char *repeated = NULL;
    bool *is_described = NULL;
    ALLOCATE(file->context, &file->memory, is_described, known + job->cells.count / job->top.width);
    for (int64_t first = 0; first < job->cells.count; first += job->top.width) {
        const char *id = text_at(&job->cells, first + job->id_column);
        int32_t row = 0;
        TRY(log_add_id(file->context, data, job->side, id, &row));
        TRY(add_row(file, job, first, row, is_described[row]));
        repeated = is_described[row] && repeats++ == 0 ? id : repeated;
        is_described[row] = true;
    }
    if (repeats > 0) {
        REMARK(
            file,
            "%lld rows repeat an id, the first '%.60s', and their values replace the earlier ones. "
            "The ids are column %d; --columns id=COLUMN changes that",
            (long long)repeats, repeated, job->id_column + 1);
    }
    warn_of_odd_ids(file, &data->ids[job->side], known);
    return THAW_OK;
}

static thaw_status read_attributes(input *file, void *shared) {
    attribute_file *job = shared;
    TRY(read_rows(file, &(row_reader){TABLE_OF_ATTRIBUTES, &job->data->ids[job->side], job,
                                      recognise, take}));
    if (job->cells.count == 0) {
        REMARK(file, "%s", "there are no attributes in it");
        return THAW_OK;
    }
    for (int column = 0; column < job->top.width; column++) {
        attribute_column *each = &job->columns[column];
        if (each->name >= 0) {
            const char *name = name_at(&job->data->attributes[job->side].columns, each->name);
            TRY(spelling_settle(file, &job->top, name, &each->spelled));
        }
    }
    return add_rows(file, job);
}

thaw_status thaw_data_read_attributes(thaw_context *context, thaw_data *data, thaw_side side,
                                      const char *path, const thaw_read_options *options) {
    if (side != THAW_USERS && side != THAW_ITEMS) {
        return FAIL(context, THAW_BAD_ARGUMENT, "attributes are of users or of items");
    }
    attribute_file job = {.data = data, .side = side};
    return read_input(context, path, options, read_attributes, &job);
}
