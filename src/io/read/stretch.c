#include "io/read/stretch.h"

#include "base/numbers.h"
#include "base/team.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* More than the first window of text, so that all processes see that alike. */
enum { LEAST_HEAD = (1 << 20) + 64, SEARCHED_AT_ONCE = 4096 };

static thaw_status read_at(input *file, char *bytes, span place) {
    while (place.first < place.end) {
        ssize_t got =
            pread(file->stretch->descriptor, bytes, (size_t)span_length(place), place.first);
        if (got <= 0) {
            return FAIL(file->context, THAW_FILE_ERROR, "%s", strerror(got ? errno : EIO));
        }
        bytes += got;
        place.first += got;
    }
    return THAW_OK;
}

/* A line with an odd number of quotation marks may run on into another process's stretch. */
static bool are_quotes_paired(stretch *own, const char *bytes, int64_t size) {
    if (!own->is_within_quotes && !memchr(bytes, '"', (size_t)size)) {
        return true;
    }
    for (int64_t at = 0; at < size; at++) {
        own->is_within_quotes ^= bytes[at] == '"';
        if (own->is_within_quotes && is_line_end(bytes[at])) {
            return false;
        }
    }
    return true;
}

thaw_status stretch_read(byte_source *source, char *bytes, int64_t room, int64_t *count) {
    input *file = source->file;
    stretch *own = file->stretch;
    int64_t size = own->head + own->end - own->first;
    int64_t done = source->delivered;
    int64_t of_head = CLAMP(own->head - done, 0, room);
    int64_t next = own->first + MAX(done - own->head, 0);
    *count = MIN(room, size - done);
    TRY(read_at(file, bytes, (span){done, done + of_head}));
    TRY(read_at(file, bytes + of_head, (span){next, next + *count - of_head}));
    if (!are_quotes_paired(own, bytes, *count)) {
        return THAW_BAD_INPUT;
    }
    source->delivered += *count;
    source->is_ended = source->delivered == size;
    return report_progress(file->context, "Reading", source->delivered, size);
}

/* Moves the place to just after a line feed, or to the file's end. */
static thaw_status find_line(input *file, int64_t size, int64_t *place) {
    char bytes[SEARCHED_AT_ONCE];
    for (const char *found = NULL; !found && *place < size;) {
        span part = {*place, MIN(*place + SEARCHED_AT_ONCE, size)};
        TRY(read_at(file, bytes, part));
        found = memchr(bytes, '\n', (size_t)span_length(part));
        *place = found ? part.first + (found - bytes) + 1 : part.end;
    }
    return THAW_OK;
}

static thaw_status cut_file(input *file, int64_t size) {
    SCRATCH(scratch);
    const thaw_team *team = file->context->team;
    stretch *own = file->stretch;
    char *head = NULL;
    own->head = LEAST_HEAD;
    TRY(find_line(file, size, &own->head));
    if (own->head > MIN(size - 1, LONGEST_ROW)) {
        return THAW_BAD_INPUT;
    }
    int64_t length = divide_up(size - own->head, team->size);
    own->first = MIN(own->head - 1 + length * team->rank, size);
    own->end = MIN(own->head - 1 + length * (team->rank + 1), size);
    own->ends_file = team->rank == team->size - 1;
    TRY(find_line(file, size, &own->first));
    TRY(find_line(file, size, &own->end));
    ALLOCATE(file->context, &scratch, head, own->head);
    TRY(read_at(file, head, (span){0, own->head}));
    own->head_lines = count_lines(head, own->head);
    own->first_line = team->rank > 0 ? own->head_lines + 1 : 0;
    return THAW_OK;
}

static thaw_status attempt(input *file, const row_reader *reader, int64_t size) {
    file->stretch->descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (file->stretch->descriptor < 0) {
        return THAW_FILE_ERROR;
    }
    thaw_status status = cut_file(file, size);
    status = status == THAW_OK ? read_rows(file, reader) : status;
    close(file->stretch->descriptor);
    return status;
}

/* Notices wait until it is known that the file will not be read again. */
typedef struct held_notices {
    thaw_context *outer;
    arena memory;
    texts list;
    thaw_status status;
} held_notices;

static void hold_notice(void *host, const char *text) {
    held_notices *held = host;
    if (held->status == THAW_OK) {
        held->status = texts_add(held->outer, &held->memory, &held->list, text);
    }
}

static bool pass_progress(void *host, const char *stage, int64_t done, int64_t total) {
    return report_progress(((held_notices *)host)->outer, stage, done, total) == THAW_OK;
}

/* Sets *line to the earliest that any process has, as the file counts it, and returns that
 * process's rank. A line of 0 is none. */
static int pool_line(const thaw_team *team, int64_t lines_before, int64_t *line) {
    int64_t own = *line ? -(*line + lines_before) : INT64_MIN;
    int64_t earliest = own;
    TEAM_MAX(team, &earliest, 1);
    int32_t holder = own == earliest ? team->rank : 0;
    TEAM_MAX(team, &holder, 1);
    *line = earliest == INT64_MIN ? 0 : -earliest;
    return holder;
}

static thaw_status pool_findings(input *file, const stretch *own, doubt *const *doubts, int count) {
    const thaw_team *team = file->context->team;
    division lines = {0};
    TRY(divide_as_held(file->context, &file->memory, team, own->lines - own->head_lines, &lines));
    int64_t before = lines.first[team->rank];
    for (skip_reason reason = SKIP_TITLE + 1; reason < SKIP_REASONS; reason++) {
        TEAM_ADD(team, &file->skipped[reason].count, 1);
        pool_line(team, before, &file->skipped[reason].first_line);
    }
    for (int at = 0; at < count; at++) {
        witness *all[] = {&doubts[at]->only[0], &doubts[at]->only[1], &doubts[at]->undecided};
        for (int which = 0; which < COUNT_OF(all); which++) {
            int holder = pool_line(team, before, &all[which]->line);
            team_broadcast(team, all[which]->text, sizeof all[which]->text, holder);
        }
    }
    return THAW_OK;
}

/* A size of 0 stands for a path that only reading can judge, such as one into a zip. */
static thaw_status measure_file(input *file, int64_t *size) {
    struct stat facts = {0};
    bool is_found = stat(file->path, &facts) == 0;
    if (strcmp(file->path, "-") == 0 ||
        (is_found && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode))) {
        return FAIL(file->context, THAW_BAD_ARGUMENT,
                    "several processes cannot share a pipe; name a file that all of them can read");
    }
    *size = S_ISREG(facts.st_mode) ? facts.st_size : 0;
    double least = (double)*size;
    double most = least;
    team_widen(file->context->team, &least, &most);
    return least == most ? THAW_OK
                         : REFUSE(file, 0,
                                  "it is not the same file for every process: its size is "
                                  "%.0f for one and %.0f for another",
                                  least, most);
}

thaw_status read_stretch(input *file, const row_reader *reader, doubt *const *doubts, int count,
                         bool *is_read) {
    thaw_context *outer = file->context;
    int64_t size = 0;
    TRY(measure_file(file, &size));
    stretch own = {0};
    held_notices held = {outer};
    thaw_context inner = {outer->threads, pass_progress, hold_notice, &held, .team = outer->team};
    input before = *file;
    file->context = &inner;
    file->stretch = &own;
    thaw_status status = attempt(file, reader, size);
    file->context = outer;
    file->stretch = NULL;
    arena_adopt(&file->memory, &held.memory);
    TRY(status == THAW_CANCELLED ? status : held.status);
    *is_read = team_total(outer->team, status != THAW_OK) == 0;
    if (!*is_read) {
        before.memory = file->memory;
        *file = before;
        return THAW_OK;
    }
    for (int64_t at = 0; at < held.list.count; at++) {
        notify(outer, "%s", text_at(&held.list, at));
    }
    return pool_findings(file, &own, doubts, count);
}
