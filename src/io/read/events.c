/* Files of ratings and events. */
#include "base/numbers.h"
#include "base/parallel.h"
#include "base/times.h"
#include "data/share.h"
#include "io/read/layout.h"
#include "io/read/stretch.h"

#include <math.h>
#include <string.h>

/* Fewer ids than this are numbered sooner than threads start. */
enum { FEW_EVENTS = 4096 };

/* A number or a time whose first reading is in the log, until its column is settled. */
typedef struct undecided {
    doubt column;
    int64_t count;
    struct second_reading {
        int64_t event;
        double value;
    } * cells;
} undecided;

/* How most times are written. Any number is Unix time, unless this says otherwise. */
typedef enum time_code { CODE_UNIX, CODE_DATES, CODE_SPREADSHEET, CODE_DIGITS } time_code;

typedef struct event_file {
    input *file;
    thaw_data *data;
    table_top top;
    layout found;
    id_form forms[2];
    time_code times;
    const text_row *rows; /* those being taken */
    double *plain_dates;  /* for each of them, or NaN; NULL unless the times are dates */
    names wide_items;
    int64_t wide_rows;
    /* Events that are in the log's arrays, beyond its count, and whose ids are not yet numbered. */
    const char **ids[2];
    int64_t staged;
    int plain_kinds[2]; /* of an unnamed event and of a rating; -1 until one is met */
    undecided values;
    undecided moments;
    const thaw_team *sifters; /* processes that each read every row, and keep some users' */
} event_file;

static thaw_status name_wide_items(event_file *job) {
    input *file = job->file;
    for (int column = job->found.first_item; column < job->found.end_item; column++) {
        int32_t position = column - job->found.first_item;
        int32_t index = 0;
        number_text number = format_number(position + 1);
        const char *item = job->top.header ? heading_of(&job->top, column) : number.text;
        TRY(names_add(file->context, &file->memory, &job->wide_items, item, &index));
        if (index != position || !*item) {
            return REFUSE(file, line_of(&job->top), "column %d needs an item of its own, not '%s'",
                          column + 1, item);
        }
    }
    return THAW_OK;
}

static time_code find_time_code(const event_file *job) {
    int column = job->found.column[ROLE_TIME];
    column_look look = look_at(job->top.rows, job->top.count, column);
    bool are_dates = look.filled > 0;
    for (int at = 0; at < job->top.count; at++) {
        const char *cell = job->top.rows[at].fields[column];
        double seconds = 0;
        are_dates &= is_missing_number(cell) || parse_date_digits(cell, &seconds);
    }
    bool are_days = look.numbers > 0 && look.low > SPREADSHEET_1970 && look.high < SPREADSHEET_2100;
    if (are_dates || are_days) {
        REMARK(job->file, "the times in column %d are read as %s", column + 1,
               are_dates ? "year, month and day" : "a spreadsheet's day numbers");
    }
    time_code usual = look.dates > look.numbers ? CODE_DATES : CODE_UNIX;
    return are_dates ? CODE_DIGITS : are_days ? CODE_SPREADSHEET : usual;
}

static thaw_status recognise(input *file, void *shared, const table_top *top) {
    event_file *job = shared;
    job->top = *top;
    TRY(find_layout(file, top, false, &job->found));
    for (role id = ROLE_USER; id <= ROLE_ITEM; id++) {
        int column = job->found.column[id];
        job->forms[id] = column >= 0 ? find_id_form(file, top, column) : IDS_AS_TEXT;
        thaw_type type = column >= 0 && top->types ? top->types[column] : THAW_TEXT;
        thaw_type *kept = &job->data->id_type[id];
        *kept = job->data->count == 0 || *kept == type ? type : THAW_TEXT;
        job->data->id_position[id] = MAX(column + 1, 0);
    }
    if (job->found.is_wide) {
        job->found.column[ROLE_TIME] = NO_COLUMN;
        return file->stretch ? THAW_BAD_INPUT : name_wide_items(job); /* rows are counted */
    }
    job->times = job->found.column[ROLE_TIME] >= 0 ? find_time_code(job) : CODE_UNIX;
    return THAW_OK;
}

/* Takes the reading that the cell allows, or the first for now. */
static thaw_status take_reading(event_file *job, undecided *open, const double readings[2],
                                const char *cell, double *value) {
    input *file = job->file;
    *value = readings[isnan(readings[0]) != 0];
    if (doubt_note(&open->column, readings, cell, file->line)) {
        RESERVE(file->context, &file->memory, open->cells, open->count + 1);
        open->cells[open->count++] =
            (struct second_reading){job->data->count + job->staged, readings[1]};
    }
    return THAW_OK;
}

static thaw_status read_value(event_file *job, char *cell, const char *what, double *value) {
    double readings[2];
    if (is_digit(cell[0]) && !cell[1]) {
        *value = cell[0] - '0';
        return THAW_OK;
    }
    if (!number_readings(cell, readings) && !number_readings(trim(cell), readings)) {
        return parse_verdict(cell, value)
                   ? THAW_OK
                   : REFUSE(job->file, job->file->line, "the %s '%.60s' is not a finite number",
                            what, cell);
    }
    if (fabs(readings[0]) > LARGEST_VALUE || fabs(readings[1]) > LARGEST_VALUE) {
        return REFUSE(job->file, job->file->line, "the %s '%.60s' is beyond %g", what, cell,
                      LARGEST_VALUE);
    }
    return take_reading(job, &job->values, readings, cell, value);
}

/* `clock` is the seconds to add to a date. */
static thaw_status read_time(event_file *job, char *cell, double clock, double *time) {
    double readings[2];
    if (job->times == CODE_DIGITS && parse_date_digits(cell, time)) {
        return THAW_OK;
    }
    if (number_readings(cell, readings)) {
        *time = readings[isnan(readings[0]) != 0];
        *time =
            job->times == CODE_SPREADSHEET && fabs(*time) < 1e6 ? spreadsheet_time(*time) : *time;
        while (fabs(*time) > 1e11) { /* as seconds this would be after the year 5000 */
            *time /= 1000;
        }
        return THAW_OK;
    }
    if (date_readings(cell, readings) || date_readings(trim(cell), readings)) {
        readings[0] += clock;
        readings[1] += clock;
        return take_reading(job, &job->moments, readings, cell, time);
    }
    if (!is_missing_number(trim(cell)) && !is_zero_date(cell)) {
        return REFUSE(job->file, job->file->line,
                      "the time '%.60s' is neither Unix time nor a date; write it like 2024-01-31 "
                      "14:30:00, or give --columns timestamp=none",
                      cell);
    }
    *time = NAN;
    return THAW_OK;
}

/* Most times are dates with one meaning, and those are read on all threads beforehand. */
static thaw_status read_plain_dates(void *shared, worker *self, int64_t first, int64_t end) {
    (void)self;
    const event_file *job = shared;
    for (; first < end; first++) {
        double readings[2];
        const char *cell = job->rows[first].fields[job->found.column[ROLE_TIME]];
        bool is_plain = date_readings(cell, readings) && readings[0] == readings[1];
        job->plain_dates[first] = is_plain ? readings[0] : NAN;
    }
    return THAW_OK;
}

static thaw_status take_time(event_file *job, const text_row *row, double *time) {
    double clock = 0;
    const char *cell = job->found.clock >= 0 ? row->fields[job->found.clock] : NULL;
    if (cell && !is_missing_number(cell) && !parse_clock(cell, &clock)) {
        return REFUSE(job->file, row->line, "the time of day '%.60s' is not like 14:30:00", cell);
    }
    *time = job->plain_dates ? job->plain_dates[row - job->rows] + clock : NAN;
    return isnan(*time) ? read_time(job, row->fields[job->found.column[ROLE_TIME]], clock, time)
                        : THAW_OK;
}

static void forget_reading(undecided *open, int64_t event) {
    open->count -= open->count > 0 && open->cells[open->count - 1].event == event;
}

static thaw_status stage(event_file *job, const char *user, const char *item, const char *kind,
                         bool is_rating) {
    thaw_data *data = job->data;
    int32_t index = kind ? -1 : job->plain_kinds[is_rating];
    if (index < 0) {
        TRY(log_add_kind(job->file->context, data, is_rating ? RATING_KIND : kind, &index));
        job->plain_kinds[is_rating] = kind ? job->plain_kinds[is_rating] : index;
    }
    if (job->sifters && (int)(hash_text(user, 0) % job->sifters->size) != job->sifters->rank) {
        forget_reading(&job->values, data->count + job->staged);
        forget_reading(&job->moments, data->count + job->staged);
        return THAW_OK;
    }
    data->kind[data->count + job->staged] = (uint8_t)index;
    job->ids[THAW_USERS][job->staged] = user;
    job->ids[THAW_ITEMS][job->staged++] = item;
    return THAW_OK;
}

/* The cell with that role, or NULL where it is missing. */
static char *cell_of(const event_file *job, const text_row *row, role wanted) {
    int column = job->found.column[wanted];
    char *cell = column < 0 ? NULL : row->fields[column];
    return cell && (is_digit(*cell) || !is_missing_number(cell)) ? cell : NULL;
}

static thaw_status take_long(event_file *job, const text_row *row) {
    const int *column = job->found.column;
    int64_t at = job->data->count + job->staged;
    char *ids[] = {row->fields[column[ROLE_USER]], row->fields[column[ROLE_ITEM]]};
    char *rating = cell_of(job, row, ROLE_RATING);
    char *number = rating ? rating : cell_of(job, row, ROLE_COUNT);
    const char *kind = rating ? NULL : cell_of(job, row, ROLE_EVENT);
    if (rating && job->file->options.unrated && is_unrated(job->file, rating)) {
        number = NULL;
    }
    for (role id = ROLE_USER; id <= ROLE_ITEM; id++) {
        TRY(clean_id(job->file, job->forms[id], ids[id], row->line));
    }
    bool needs_number =
        kind ? is_listed(kind, RATING_KIND) : column[ROLE_RATING] >= 0 || column[ROLE_COUNT] >= 0;
    if (!*ids[0] || !*ids[1] || (needs_number && !number)) {
        skip_row(job->file, *ids[0] && *ids[1] ? SKIP_NO_VALUE : SKIP_NO_ID, row->line);
        return THAW_OK;
    }
    job->data->value[at] = 1;
    TRY(number ? read_value(job, number, rating ? "rating" : "count", &job->data->value[at])
               : THAW_OK);
    if (column[ROLE_TIME] >= 0) {
        TRY(take_time(job, row, &job->data->time[at]));
    }
    return stage(job, ids[0], ids[1], kind, rating != NULL);
}

static thaw_status take_wide(event_file *job, const text_row *row, arena *memory) {
    input *file = job->file;
    int column = job->found.column[ROLE_USER];
    char *user = column < 0 ? NULL : row->fields[column];
    bool is_rated = false;
    job->wide_rows++;
    TRY(user ? THAW_OK
             : arena_print(file->context, memory, &user, "%lld", (long long)job->wide_rows));
    TRY(clean_id(file, job->forms[ROLE_USER], user, row->line));
    for (int32_t item = 0; *user && item < names_count(&job->wide_items); item++) {
        char *cell = row->fields[job->found.first_item + item];
        if (!is_unrated(file, cell)) {
            TRY(read_value(job, cell, "rating", &job->data->value[job->data->count + job->staged]));
            TRY(stage(job, user, name_at(&job->wide_items, item), NULL, true));
            is_rated = true;
        }
    }
    if (!is_rated) {
        skip_row(file, *user ? SKIP_NO_VALUE : SKIP_NO_ID, row->line);
    }
    return THAW_OK;
}

static thaw_status number_sides(void *shared, worker *self, int64_t side, int64_t end) {
    event_file *job = shared;
    thaw_data *data = job->data;
    for (; side < end; side++) {
        TRY(names_add_all(self->context, &data->id_memory[side], &data->ids[side],
                          (thaw_strings){job->ids[side], job->staged},
                          data->index[side] + data->count));
    }
    return THAW_OK;
}

static thaw_status take(input *file, void *shared, const text_row *rows, int64_t count) {
    SCRATCH(scratch);
    event_file *job = shared;
    int64_t most = job->found.is_wide ? 0 : count;
    for (int64_t at = 0; job->found.is_wide && at < count; at++) {
        most += rows[at].filled;
    }
    TRY(log_reserve(file->context, job->data, most, job->found.column[ROLE_TIME] >= 0));
    RESERVE(file->context, &file->memory, job->ids[THAW_USERS], most);
    RESERVE(file->context, &file->memory, job->ids[THAW_ITEMS], most);
    job->staged = 0;
    job->rows = rows;
    if (job->times == CODE_DATES) {
        RESERVE(file->context, &file->memory, job->plain_dates, count);
        TRY(parallel_run(file->context, &(parallel_loop){.count = count,
                                                         .grain = FEW_EVENTS,
                                                         .shared = job,
                                                         .body = read_plain_dates}));
    }
    for (const text_row *row = rows; row < rows + count; row++) {
        file->line = row->line;
        TRY(job->found.is_wide ? take_wide(job, row, &scratch) : take_long(job, row));
    }
    file->line = 0;
    TRY(parallel_run(file->context, &(parallel_loop){.count = 2,
                                                     .grain = job->staged < FEW_EVENTS ? 2 : 1,
                                                     .shared = job,
                                                     .body = number_sides}));
    job->data->count += job->staged;
    return THAW_OK;
}

static void apply_reading(const undecided *open, answer reading, double *values) {
    for (int64_t at = 0; reading == SECOND_ANSWER && at < open->count; at++) {
        values[open->cells[at].event] = open->cells[at].value;
    }
}

static thaw_status take_share(event_file *job, const row_reader *reader) {
    thaw_context *context = job->file->context;
    thaw_data *data = job->data;
    const event_file fresh = *job;
    bool is_read = false;
    if (names_count(&data->ids[THAW_USERS]) + names_count(&data->ids[THAW_ITEMS]) > 0) {
        return FAIL(context, THAW_BAD_ARGUMENT, "a share can be read only into empty data");
    }
    doubt *const doubts[] = {&job->values.column, &job->moments.column};
    TRY(read_stretch(job->file, reader, doubts, COUNT_OF(doubts), &is_read));
    if (!is_read) {
        *job = fresh;
        job->sifters = context->team;
        data->count = 0;
        data->ids[THAW_USERS] = data->ids[THAW_ITEMS] = data->kinds = (names){0};
        TRY(read_rows(job->file, reader));
    }
    return log_unite(context, context->team, data);
}

static thaw_status read_events(input *file, void *shared) {
    thaw_data *data = shared;
    event_file job = {.file = file, .data = data, .plain_kinds = {-1, -1}};
    int32_t known[] = {names_count(&data->ids[THAW_USERS]), names_count(&data->ids[THAW_ITEMS])};
    int64_t before = data->count;
    answer reading = NO_ANSWER;
    row_reader reader = {TABLE_OF_EVENTS, NULL, &job, recognise, take};
    bool is_shared = file->options.takes_share && file->context->team && !file->options.frame;
    TRY(is_shared ? take_share(&job, &reader) : read_rows(file, &reader));
    TRY(settle_numbers(file, &job.top, &job.values.column, &reading));
    apply_reading(&job.values, reading, data->value);
    TRY(settle_dates(file, &job.moments.column, &reading));
    apply_reading(&job.moments, reading, data->time);
    warn_of_odd_ids(file, &data->ids[THAW_USERS], known[THAW_USERS]);
    warn_of_odd_ids(file, &data->ids[THAW_ITEMS], known[THAW_ITEMS]);
    if (team_total(data->team, data->count - before) == 0) {
        REMARK(file, "%s", job.top.width ? "there are no ratings or events in it" : "it is empty");
    }
    return THAW_OK;
}

thaw_status thaw_data_read_events(thaw_context *context, thaw_data *data, const char *path,
                                  const thaw_read_options *options) {
    int64_t before = data->count;
    thaw_status status = read_input(context, path, options, read_events, data);
    data->count = status == THAW_OK ? data->count : before;
    return status;
}
