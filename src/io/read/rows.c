#include "io/read/rows.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "io/read/frame.h"
#include "io/read/header.h"
#include "io/read/json.h"
#include "io/read/separator.h"
#include "io/read/stretch.h"

#include <string.h>
#include <strings.h>

#ifndef BLOCK_BYTES
#define BLOCK_BYTES (1 << 17)
#endif

enum { MOST_BLOCKS = 8 };

typedef struct delimited {
    input *file;
    const row_reader *reader;
    text_window window;
    table_top top;
    int64_t data_line; /* rows above this are not data */
    row_block sample;
    row_block blocks[MOST_BLOCKS];
    text_row *kept; /* the window's rows of data */
    int64_t kept_count;
    int64_t total;
    int64_t promised; /* by a Matrix Market file; otherwise -1 */
} delimited;

static bool repeats_header(const table_top *top, const text_row *row) {
    bool is_same = top->header && top->width > 1 && row->count == top->header->count;
    for (int column = 0; is_same && column < row->count; column++) {
        is_same = *row->fields[column] == *top->header->fields[column] &&
                  strcmp(row->fields[column], top->header->fields[column]) == 0;
    }
    return is_same;
}

static thaw_status check_width(const delimited *table, const text_row *row) {
    const table_top *top = &table->top;
    bool fits = row->count >= top->width;
    for (int column = top->width; column < row->count; column++) {
        fits &= !*row->fields[column];
    }
    if (fits) {
        return THAW_OK;
    }
    return REFUSE(table->file, row->line,
                  "the row that begins '%.60s' has %d field%s, but the table has %d; %s, or give "
                  "--separator if it is not %s",
                  row->fields[0], row->count, row->count == 1 ? "" : "s", top->width,
                  row->count > top->width ? "quote a field that holds the separator"
                                          : "complete the row",
                  separator_name(top->separator).text);
}

static thaw_status keep_row(delimited *table, const text_row *row, bool is_last) {
    const table_top *top = &table->top;
    const stretch *own = table->file->stretch;
    if (row->line < table->data_line || (own && row->line < own->first_line)) {
        return THAW_OK;
    }
    bool is_full = row->filled == top->width && row->count == top->width;
    if (!is_full || is_last || *row->fields[0] < '0' || top->width == 1) {
        if (is_comment(row, top->width)) {
            skip_row(table->file, SKIP_COMMENT, row->line);
            return THAW_OK;
        }
        if (top->width > 1 && is_total(row) &&
            (is_last || table->reader->kind == TABLE_OF_EVENTS)) {
            skip_row(table->file, SKIP_TOTAL, row->line);
            return THAW_OK;
        }
        TRY(check_width(table, row));
    }
    if (repeats_header(top, row)) {
        skip_row(table->file, SKIP_HEADER, row->line);
    } else {
        table->kept[table->kept_count++] = *row;
    }
    return THAW_OK;
}

static thaw_status split_blocks(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    delimited *table = shared;
    for (; first < end; first++) {
        split_rows(&table->window, table->top.separator, &table->blocks[first]);
    }
    return THAW_OK;
}

/* Cuts the window at line ends, in the hope that none is within quotes. */
static int plan_blocks(delimited *table) {
    const text_window *window = &table->window;
    int count = (int)CLAMP(window->size / BLOCK_BYTES, 1, MOST_BLOCKS);
    for (int at = 0; at < count; at++) {
        const char *end = end_of_line(window->text + window->size * (at + 1) / count - 1) + 1;
        end += end < window->text + window->size && end[-1] == '\r' && *end == '\n';
        table->blocks[at].first = at > 0 ? table->blocks[at - 1].end : 0;
        table->blocks[at].end = end - window->text;
    }
    return count;
}

static thaw_status keep_block(delimited *table, row_block *block, int64_t first_line) {
    input *file = table->file;
    bool ends_file = table->window.is_last && block->stop == table->window.size &&
                     (!file->stretch || file->stretch->ends_file);
    RESERVE(file->context, &file->memory, table->kept, table->kept_count + block->count);
    for (int64_t at = 0; at < block->count; at++) {
        block->rows[at].line += first_line;
        TRY(keep_row(table, &block->rows[at], ends_file && at == block->count - 1));
    }
    if (block->status != THAW_OK) {
        file->line = first_line + block->lines;
        return FAIL(file->context, block->status, "%s", block->context.message);
    }
    return THAW_OK;
}

static thaw_status read_window(delimited *table, int64_t *used, int64_t *lines) {
    int count = plan_blocks(table);
    TRY(parallel_run(table->file->context,
                     &(parallel_loop){.count = count, .shared = table, .body = split_blocks}));
    table->kept_count = 0;
    for (row_block *block = table->blocks; block < table->blocks + count; block++) {
        if (block->first != *used) { /* the row before it ran on */
            block->first = *used;
            split_rows(&table->window, table->top.separator, block);
        }
        TRY(keep_block(table, block, table->window.line + *lines));
        *used = block->stop;
        *lines += block->lines;
        if (block->stop < block->end) {
            break;
        }
    }
    table->total += table->kept_count;
    return table->reader->take(table->file, table->reader->shared, table->kept, table->kept_count);
}

/* Leaves the sample with the entries alone, below a header that names their columns. */
static thaw_status open_matrix_market(delimited *table) {
    static char *headings[] = {"user", "item", "rating"};
    static const text_row headers[] = {{1, headings, 2, 2}, {1, headings, 3, 3}};
    const text_row *rows = table->sample.rows;
    const text_row *end = rows + table->sample.count;
    if (rows == end || rows->count != 5 || strcasecmp(rows->fields[2], "coordinate") != 0 ||
        strcasecmp(rows->fields[4], "general") != 0) {
        return REFUSE(table->file, 1,
                      "only Matrix Market's 'coordinate' and 'general' form is read; write a "
                      "sparse matrix with symmetry='general'");
    }
    const text_row *header = &headers[strcasecmp(rows->fields[3], "pattern") != 0];
    while (rows < end && *rows->fields[0] == '%') {
        rows++;
    }
    double entries = 0;
    if (rows == end || rows->count != 3 || !parse_number(rows->fields[2], &entries) ||
        entries < 0 || entries > 1e15) {
        return REFUSE(table->file, 0, "Matrix Market's line of three sizes is missing");
    }
    table->promised = (int64_t)entries;
    table->data_line = rows->line + 1;
    table->top = (table_top){.width = header->count, .header = header, .separator = SPACES};
    table->file->decimal = FIRST_ANSWER;
    return THAW_OK;
}

static thaw_status read_delimited(delimited *table) {
    input *file = table->file;
    text_window *window = &table->window;
    bool is_matrix = window->size > 14 && strncasecmp(window->text, "%%MatrixMarket", 14) == 0;
    table->top.separator = SPACES;
    TRY(is_matrix ? take_sample(file, window, SPACES, &table->sample)
                  : find_separator(file, window, table->reader->kind, &table->sample,
                                   &table->top.separator));
    if (table->sample.count == 0 && table->sample.status != THAW_OK) {
        return keep_block(table, &table->sample, window->line);
    }
    if (table->sample.count == 0) {
        return THAW_OK;
    }
    TRY(is_matrix
            ? open_matrix_market(table)
            : find_header(file, table->reader, &table->sample, &table->top, &table->data_line));
    TRY(table->reader->recognise(file, table->reader->shared, &table->top));
    for (bool is_done = false; !is_done;) {
        int64_t used = 0;
        int64_t lines = 0;
        TRY(read_window(table, &used, &lines));
        is_done = window->is_last;
        if (file->stretch) {
            TRY(window->converts || is_matrix ? THAW_BAD_INPUT : THAW_OK);
            file->stretch->lines = window->line + lines - 1;
        }
        TRY(is_done ? THAW_OK : text_advance(window, used, lines));
    }
    if (table->promised >= 0 && table->total != table->promised) {
        return REFUSE(file, 0, "it promises %lld entries but has %lld; is it cut short?",
                      (long long)table->promised, (long long)table->total);
    }
    return THAW_OK;
}

thaw_status read_rows(input *file, const row_reader *reader) {
    if (file->options.frame) {
        return read_frame(file, reader);
    }
    delimited *table = NULL;
    ALLOCATE(file->context, &file->memory, table, 1);
    table->file = file;
    table->reader = reader;
    table->promised = -1;
    thaw_status status = text_open(file, &table->window);
    if (status == THAW_OK) {
        status = !is_json(&table->window) ? read_delimited(table)
                 : file->stretch          ? THAW_BAD_INPUT
                                          : read_json(file, &table->window, reader);
    }
    arena_adopt(&file->memory, &table->sample.memory);
    for (int at = 0; at < MOST_BLOCKS; at++) {
        arena_free(&table->blocks[at].memory);
    }
    return text_close(&table->window, status);
}
