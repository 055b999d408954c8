/* Files of users' or items' attributes. */
#include "data/log.h"
#include "io/columns.h"

typedef struct attribute_file {
    thaw_data *data;
    thaw_side side;
    arena *memory;
    names headings; /* of the columns after the id */
} attribute_file;

static thaw_status recognise(thaw_context *context, void *shared, row_sample sample,
                             bool *has_header) {
    attribute_file *file = shared;
    const text_row *first = &sample.rows[0];
    *has_header = names_an_id(first->fields[0]) ||
                  names_find(&file->data->ids[file->side], first->fields[0]) < 0;
    for (int column = 1; column < first->count; column++) {
        char position[32];
        snprintf(position, sizeof position, "column%d", column + 1);
        const char *name = *has_header && *first->fields[column] ? first->fields[column] : position;
        int32_t index = 0;
        TRY(names_add(context, file->memory, &file->headings, name, &index));
        if (index != column - 1) {
            return FAIL(context, THAW_BAD_INPUT, "two columns are named '%s'", name);
        }
    }
    return THAW_OK;
}

static thaw_status take(thaw_context *context, void *shared, const text_row *row) {
    const attribute_file *file = shared;
    const char *id = row->fields[0];
    if (!*id) {
        return FAIL(context, THAW_BAD_INPUT, "the id is empty");
    }
    int32_t index = 0;
    TRY(log_add_id(context, file->data, file->side, id, &index));
    for (int column = 1; column < row->count; column++) {
        const char *value = row->fields[column];
        TRY(thaw_data_add_attribute(context, file->data, file->side, id,
                                    name_at(&file->headings, column - 1),
                                    is_missing(value) ? "" : value));
    }
    return THAW_OK;
}

thaw_status thaw_data_read_attributes(thaw_context *context, thaw_data *data, thaw_side side,
                                      const char *path) {
    SCRATCH(scratch);
    attribute_file file = {.data = data, .side = side, .memory = &scratch};
    return read_rows(context, path, &(row_reader){&file, recognise, take});
}
