/* Files of ids, and of pairs of ids. */
#include "data/table.h"
#include "io/read/doubt.h"
#include "io/read/id_column.h"
#include "io/read/layout.h"

typedef struct id_file {
    int width; /* 1, or 2 for pairs */
    thaw_table *table;
    layout found;
    id_form forms[2];
} id_file;

/* Whether another column of a list may be the one that was meant. */
static bool has_rival(const table_top *top, int chosen) {
    bool has_one = false;
    for (int column = 0; column < top->width; column++) {
        has_one |= column != chosen && (!top->header || names_an_id(heading_of(top, column)));
    }
    return has_one;
}

static thaw_status recognise(input *file, void *shared, const table_top *top) {
    id_file *job = shared;
    TRY(job->width == 2 ? find_layout(file, top, true, &job->found)
                        : find_id_column(file, top, ROLE_ID, NULL, &job->found.column[0]));
    if (job->width == 1 && !file->options.columns && has_rival(top, job->found.column[0])) {
        REMARK(file,
               "the ids are those of column %d, one to a row; --columns id=COLUMN changes that",
               job->found.column[0] + 1);
    }
    for (int at = 0; at < job->width; at++) {
        job->forms[at] = find_id_form(file, top, job->found.column[at]);
    }
    return THAW_OK;
}

static thaw_status take(input *file, void *shared, const text_row *rows, int64_t count) {
    const id_file *job = shared;
    for (const text_row *row = rows; row < rows + count; row++) {
        cell ids[2] = {0};
        bool is_whole = true;
        for (int at = 0; at < job->width; at++) {
            char *id = row->fields[job->found.column[at]];
            TRY(clean_id(file, job->forms[at], id, row->line));
            ids[at].text = id;
            is_whole &= *id != '\0';
        }
        if (is_whole) {
            TRY(table_add_row(file->context, job->table, ids));
        } else if (job->width == 2 && file->options.frame) { /* answers must match its rows */
            return REFUSE(file, row->line, "an id of the pair is missing");
        } else {
            skip_row(file, SKIP_NO_ID, row->line);
        }
    }
    return THAW_OK;
}

static thaw_status read_ids(input *file, void *shared) {
    const id_file *job = shared;
    table_kind kind = job->width == 2 ? TABLE_OF_EVENTS : TABLE_OF_IDS;
    return read_rows(file, &(row_reader){kind, NULL, shared, recognise, take});
}

static thaw_status read_table(thaw_context *context, const char *path,
                              const thaw_read_options *options, int width, thaw_table **table) {
    static const heading headings[] = {{"id", THAW_TEXT}, {"a", THAW_TEXT}, {"b", THAW_TEXT}};
    SCRATCH(memory);
    id_file job = {.width = width};
    *table = NULL;
    TRY(table_begin(context, &memory, headings + width - 1, width, &job.table));
    TRY(read_input(context, path, options, read_ids, &job));
    *table = table_finish(job.table);
    return THAW_OK;
}

thaw_status thaw_read_ids(thaw_context *context, const char *path, const thaw_read_options *options,
                          thaw_table **ids) {
    return read_table(context, path, options, 1, ids);
}

thaw_status thaw_read_pairs(thaw_context *context, const char *path,
                            const thaw_read_options *options, thaw_table **pairs) {
    return read_table(context, path, options, 2, pairs);
}
