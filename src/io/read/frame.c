#include "io/read/frame.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "io/read/arrow.h"

#include <string.h>

/* Fewer cells than FEW_CELLS are written sooner than threads start. */
enum { BATCH_CELLS = 1 << 16, FEW_CELLS = 1 << 13 };

typedef struct frame_column {
    _Alignas(64) cell_writer cells; /* each is written by its own thread */
    int64_t *start;                 /* of each row's cell */
} frame_column;

typedef struct frame_reader {
    input *file;
    const row_reader *reader;
    const thaw_frame *frame;
    struct ArrowSchema schema;
    struct ArrowArray chunk;
    bool is_table; /* otherwise the stream is of one bare column */
    table_top top;
    frame_column *columns;
    /* Rows are gathered across chunks, so that how a table is cut up changes nothing. */
    text_row *rows;
    int64_t capacity;
    int64_t held;
    int64_t delivered;
    /* The rows being written: */
    int64_t first;
    int64_t count;
} frame_reader;

static thaw_status write_plain(cell_writer *cells, const thaw_column *column, int64_t row) {
    switch (column->storage) {
    case THAW_STRINGS: {
        const char *text = ((const char *const *)column->cells)[row];
        return text ? write_text(cells, text, (int64_t)strlen(text)) : THAW_OK;
    }
    case THAW_INT32S: {
        int32_t value = ((const int32_t *)column->cells)[row];
        return value == INT32_MIN ? THAW_OK : write_integer(cells, value);
    }
    case THAW_INT64S: {
        int64_t value = ((const int64_t *)column->cells)[row];
        return value == INT64_MIN ? THAW_OK : write_integer(cells, value);
    }
    case THAW_UINT64S:
        return write_decimal(cells, false, ((const uint64_t *)column->cells)[row], 0);
    case THAW_FLOATS:
        return write_float(cells, ((const float *)column->cells)[row]);
    case THAW_DOUBLES:
        return write_double(cells, ((const double *)column->cells)[row]);
    case THAW_TIMES:
        return write_time(cells, ((const double *)column->cells)[row]);
    }
    return FAIL(cells->context, THAW_BAD_ARGUMENT, "its storage is not a thaw_storage");
}

static thaw_status write_cell(const frame_reader *job, int column, int64_t row) {
    cell_writer *cells = &job->columns[column].cells;
    if (!job->frame->stream) {
        return write_plain(cells, &job->frame->columns[column], row);
    }
    if (!job->is_table) {
        return arrow_write(cells, &job->schema, &job->chunk, row);
    }
    return arrow_has_value(&job->chunk, row)
               ? arrow_write(cells, job->schema.children[column], job->chunk.children[column],
                             job->chunk.offset + row)
               : THAW_OK;
}

static thaw_status write_columns(void *shared, worker *self, int64_t column, int64_t end) {
    const frame_reader *job = shared;
    for (; column < end; column++) {
        frame_column *own = &job->columns[column];
        own->cells.context = self->context;
        for (int64_t at = 0; at < job->count; at++) {
            own->start[job->held + at] = own->cells.size;
            thaw_status status = write_cell(job, (int)column, job->first + at);
            if (status != THAW_OK) {
                return FAIL(self->context, status, "column %d ('%.60s'), row %lld: %s",
                            (int)column + 1, heading_of(&job->top, (int)column),
                            (long long)(job->delivered + job->held + at + 1),
                            self->context->message);
            }
            TRY(end_cell(&own->cells));
        }
    }
    return THAW_OK;
}

static thaw_status deliver(frame_reader *job) {
    input *file = job->file;
    int width = job->top.width;
    for (int64_t at = 0; at < job->held; at++) {
        text_row *row = &job->rows[at];
        *row = (text_row){job->delivered + at + 1, row->fields, width};
        for (int column = 0; column < width; column++) {
            row->fields[column] = job->columns[column].cells.bytes + job->columns[column].start[at];
            row->filled += *row->fields[column] != '\0';
        }
    }
    job->top.count = (int)MIN(job->held, SAMPLE_ROWS);
    TRY(job->delivered ? THAW_OK : job->reader->recognise(file, job->reader->shared, &job->top));
    TRY(job->reader->take(file, job->reader->shared, job->rows, job->held));
    for (int column = 0; column < width; column++) {
        job->columns[column].cells.size = 0;
    }
    job->delivered += job->held;
    job->held = 0;
    return THAW_OK;
}

static thaw_status take_chunk(frame_reader *job, int64_t rows) {
    int width = job->top.width;
    for (job->first = 0; job->first < rows; job->first += job->count) {
        job->count = MIN(job->capacity - job->held, rows - job->first);
        TRY(parallel_run(job->file->context,
                         &(parallel_loop){.count = width,
                                          .grain = job->count * width < FEW_CELLS ? width : 1,
                                          .shared = job,
                                          .body = write_columns}));
        job->held += job->count;
        if (job->held == job->capacity) {
            TRY(deliver(job));
            TRY(report_progress(job->file->context, "Reading", job->delivered, job->frame->rows));
        }
    }
    return THAW_OK;
}

static const char *describe_column(const frame_reader *job, int column, thaw_type *type) {
    if (job->frame->stream) {
        const struct ArrowSchema *own = job->is_table ? job->schema.children[column] : &job->schema;
        *type = arrow_type(own);
        return own->name;
    }
    thaw_storage storage = job->frame->columns[column].storage;
    *type = storage == THAW_STRINGS || storage == THAW_TIMES    ? THAW_TEXT
            : storage == THAW_FLOATS || storage == THAW_DOUBLES ? THAW_REAL
                                                                : THAW_INTEGER;
    return job->frame->columns[column].name;
}

static thaw_status begin(frame_reader *job, int64_t width, int64_t most_rows) {
    thaw_context *context = job->file->context;
    arena *memory = &job->file->memory;
    if (width < 1 || width > MOST_FIELDS) {
        return REFUSE(job->file, 0, "it has %lld columns, and needs from 1 to %d", (long long)width,
                      MOST_FIELDS);
    }
    thaw_type *types = NULL;
    char **fields = NULL;
    int64_t *starts = NULL;
    char *space = NULL;
    job->capacity = CLAMP(most_rows, 1, MAX(BATCH_CELLS / width, SAMPLE_ROWS));
    ALLOCATE(context, memory, types, width);
    ALLOCATE(context, memory, space, (width + 1) * (int64_t)sizeof(frame_column));
    ALLOCATE(context, memory, job->rows, job->capacity + 1);
    ALLOCATE(context, memory, fields, (job->capacity + 1) * width);
    ALLOCATE(context, memory, starts, job->capacity * width);
    job->columns = (frame_column *)(space + -(uintptr_t)space % _Alignof(frame_column));
    for (int64_t at = 0; at <= job->capacity; at++) {
        job->rows[at] = (text_row){0, fields + at * width, (int)width};
    }
    text_row *header = &job->rows[job->capacity];
    for (int column = 0; column < width; column++) {
        const char *name = describe_column(job, column, &types[column]);
        TRY(arena_print(context, memory, &header->fields[column], "%s", name ? name : ""));
        header->filled += name && *name;
        job->columns[column].start = starts + column * job->capacity;
        job->columns[column].cells.writes_dates = job->reader->kind != TABLE_OF_EVENTS;
    }
    job->top = (table_top){(int)width, header->filled ? header : NULL, job->rows, .types = types};
    return THAW_OK;
}

static thaw_status refuse_stream(const frame_reader *job) {
    const char *cause = job->frame->stream->get_last_error(job->frame->stream);
    return REFUSE(job->file, 0, "its Arrow stream failed: %.600s", cause ? cause : "no reason");
}

static thaw_status take_stream(frame_reader *job) {
    struct ArrowArrayStream *stream = job->frame->stream;
    if (!stream->release) {
        return REFUSE(job->file, 0, "its Arrow stream has been read already");
    }
    TRY(stream->get_schema(stream, &job->schema) ? refuse_stream(job) : THAW_OK);
    job->is_table = strcmp(job->schema.format, "+s") == 0;
    TRY(begin(job, job->is_table ? job->schema.n_children : 1, INT64_MAX));
    for (;;) {
        TRY(stream->get_next(stream, &job->chunk) ? refuse_stream(job) : THAW_OK);
        if (!job->chunk.release) {
            return THAW_OK;
        }
        thaw_status status = take_chunk(job, job->chunk.length);
        job->chunk.release(&job->chunk);
        TRY(status);
    }
}

static thaw_status take_frame(frame_reader *job) {
    input *file = job->file;
    if (job->frame->stream) {
        TRY(take_stream(job));
    } else {
        TRY(begin(job, job->frame->count, job->frame->rows));
        TRY(take_chunk(job, job->frame->rows));
    }
    TRY(job->held ? deliver(job) : THAW_OK);
    /* In a file such a row is an export's gap; in a program it is more often a failed sum. */
    if (file->skipped[SKIP_NO_VALUE].count > 0 && !file->options.unrated) {
        return REFUSE(file, file->skipped[SKIP_NO_VALUE].first_line,
                      "the rating or count is missing or NaN (rows like it: %lld); drop such rows, "
                      "or give --unrated '' to skip them",
                      (long long)file->skipped[SKIP_NO_VALUE].count);
    }
    return THAW_OK;
}

thaw_status read_frame(input *file, const row_reader *reader) {
    frame_reader job = {.file = file, .reader = reader, .frame = file->options.frame};
    thaw_status status = take_frame(&job);
    for (int column = 0; column < job.top.width; column++) {
        arena_adopt(&file->memory, &job.columns[column].cells.memory);
    }
    if (job.schema.release) {
        job.schema.release(&job.schema);
    }
    return status;
}
