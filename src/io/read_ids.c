/* Files of ids, and of pairs of ids. */
#include "data/table.h"
#include "io/columns.h"

typedef struct id_file {
    thaw_table *table;
    const char *chosen;
    layout found;
} id_file;

static thaw_status recognise_ids(thaw_context *context, void *shared, row_sample sample,
                                 bool *has_header) {
    (void)context;
    (void)shared;
    *has_header = names_an_id(sample.rows[0].fields[0]);
    return THAW_OK;
}

static thaw_status recognise_pairs(thaw_context *context, void *shared, row_sample sample,
                                   bool *has_header) {
    id_file *file = shared;
    TRY(find_layout(context, sample, file->chosen, true, &file->found));
    *has_header = file->found.has_header;
    return THAW_OK;
}

static thaw_status take(thaw_context *context, void *shared, const text_row *row) {
    const id_file *file = shared;
    const cell ids[] = {{row->fields[file->found.column[ROLE_USER]]},
                        {row->fields[file->found.column[ROLE_ITEM]]}};
    if (!*ids[0].text || !*ids[1].text) {
        return FAIL(context, THAW_BAD_INPUT, "an id is empty");
    }
    return table_add_row(context, file->table, ids);
}

thaw_status thaw_read_ids(thaw_context *context, const char *path, thaw_table **ids) {
    SCRATCH(memory);
    id_file file = {0};
    *ids = NULL;
    TRY(table_begin(context, &memory, &(heading){"id", THAW_TEXT}, 1, &file.table));
    TRY(read_rows(context, path, &(row_reader){&file, recognise_ids, take}));
    *ids = table_finish(file.table);
    return THAW_OK;
}

thaw_status thaw_read_pairs(thaw_context *context, const char *path, const char *columns,
                            thaw_table **pairs) {
    static const heading headings[] = {{"a", THAW_TEXT}, {"b", THAW_TEXT}};
    SCRATCH(memory);
    id_file file = {.chosen = columns};
    *pairs = NULL;
    TRY(table_begin(context, &memory, headings, 2, &file.table));
    TRY(read_rows(context, path, &(row_reader){&file, recognise_pairs, take}));
    *pairs = table_finish(file.table);
    return THAW_OK;
}
