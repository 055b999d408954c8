/* Files of ratings and events. */
#include "base/numbers.h"
#include "base/times.h"
#include "data/log.h"
#include "io/columns.h"

#include <math.h>

typedef struct event_file {
    thaw_data *data;
    const char *chosen;
    layout found;
    int64_t unrated;
    int64_t first_unrated_line;
} event_file;

static thaw_status recognise(thaw_context *context, void *shared, row_sample sample,
                             bool *has_header) {
    event_file *file = shared;
    TRY(find_layout(context, sample, file->chosen, false, &file->found));
    *has_header = file->found.has_header;
    return THAW_OK;
}

/* The cell with that role, or NULL where it is missing. */
static const char *cell_of(const event_file *file, const text_row *row, role wanted) {
    int column = file->found.column[wanted];
    return column < 0 || is_missing(row->fields[column]) ? NULL : row->fields[column];
}

static thaw_status read_time(thaw_context *context, const char *text, thaw_event *event) {
    event->has_time = text != NULL;
    if (text && parse_number(text, &event->time)) {
        /* As seconds this would be after the year 5000. */
        while (fabs(event->time) > 1e11) {
            event->time /= 1000;
        }
    } else if (text && !parse_date(text, &event->time)) {
        return FAIL(context, THAW_BAD_INPUT, "the time '%s' is neither Unix time nor ISO 8601",
                    text);
    }
    return THAW_OK;
}

static thaw_status take(thaw_context *context, void *shared, const text_row *row) {
    event_file *file = shared;
    const char *rating = cell_of(file, row, ROLE_RATING);
    const char *number = rating ? rating : cell_of(file, row, ROLE_COUNT);
    thaw_event event = {.user = row->fields[file->found.column[ROLE_USER]],
                        .item = row->fields[file->found.column[ROLE_ITEM]],
                        .kind = rating ? RATING_KIND : cell_of(file, row, ROLE_EVENT),
                        .value = 1};
    if (!*event.user || !*event.item) {
        return FAIL(context, THAW_BAD_INPUT, "the %s is empty", *event.user ? "item" : "user");
    }
    if (number && !parse_number(number, &event.value)) {
        return FAIL(context, THAW_BAD_INPUT, "the %s '%s' is not a finite number",
                    rating ? "rating" : "count", number);
    }
    if (!number &&
        (event.kind ? is_listed(event.kind, RATING_KIND) : file->found.column[ROLE_RATING] >= 0)) {
        file->first_unrated_line = file->unrated++ ? file->first_unrated_line : row->line;
        return THAW_OK;
    }
    TRY(read_time(context, cell_of(file, row, ROLE_TIME), &event));
    return thaw_data_add_event(context, file->data, &event);
}

thaw_status thaw_data_read_events(thaw_context *context, thaw_data *data, const char *path,
                                  const char *columns) {
    event_file file = {.data = data, .chosen = columns};
    TRY(read_rows(context, path, &(row_reader){&file, recognise, take}));
    if (file.unrated) {
        notify(context, "%s: skipped %lld rows that have no rating, the first at line %lld", path,
               (long long)file.unrated, (long long)file.first_unrated_line);
    }
    return THAW_OK;
}
