#include "io/read/separator.h"

#include "io/read/headings.h"

#include <string.h>
#include <strings.h>

/* Of two that do equally well, the earlier is likelier to be meant. */
static const struct {
    int separator;
    const char *name;
} usual[] = {{DOUBLE_COLON, "::"}, {'\t', "tab"},     {';', "semicolon"},    {',', "comma"},
             {'|', "pipe"},        {SPACES, "space"}, {NO_SEPARATOR, "none"}};

number_text separator_name(int separator) {
    number_text name = {{(char)separator}};
    for (int at = 0; at < COUNT_OF(usual); at++) {
        if (usual[at].separator == separator) {
            snprintf(name.text, sizeof name.text, "%s", usual[at].name);
        }
    }
    return name;
}

static thaw_status parse_separator(thaw_context *context, const char *name, int *separator) {
    name = strcmp(name, "\\t") == 0 ? "tab" : name;
    for (int at = 0; at < COUNT_OF(usual); at++) {
        if (strcmp(name, usual[at].name) == 0) {
            *separator = usual[at].separator;
            return THAW_OK;
        }
    }
    *separator = (unsigned char)*name;
    if (strlen(name) != 1 || *separator > '~' || strchr("\"\r\n", *name)) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "--separator is one character, ::, tab, space or none, not '%s'", name);
    }
    return THAW_OK;
}

thaw_status take_sample(input *file, text_window *window, int separator, row_block *sample) {
    for (;;) {
        sample->end = window->size;
        sample->most_rows = SAMPLE_ROWS;
        split_rows(window, separator, sample);
        if (sample->status == THAW_NO_MEMORY) {
            return FAIL(file->context, THAW_NO_MEMORY, "%s", sample->context.message);
        }
        if (sample->count > 2 || sample->status != THAW_OK || window->is_last ||
            (sample->count > 0 && window->size > LONGEST_ROW / 2)) {
            break;
        }
        /* Blank lines are dropped, so that no number of them counts as a long row. */
        TRY(sample->count ? text_advance(window, 0, 0)
                          : text_advance(window, sample->stop, sample->lines));
    }
    for (int64_t at = 0; at < sample->count; at++) {
        sample->rows[at].line += window->line;
    }
    return THAW_OK;
}

int usual_width(const row_block *sample, int least, int *rows) {
    int width = least;
    *rows = 0;
    for (int64_t at = 0; at < sample->count && *rows < sample->count - at; at++) {
        int equals = 0;
        for (int64_t other = at; other < sample->count; other++) {
            equals += sample->rows[other].count == sample->rows[at].count;
        }
        if (sample->rows[at].count >= least && equals > *rows) {
            width = sample->rows[at].count;
            *rows = equals;
        }
    }
    return width;
}

typedef struct trial {
    int separator;
    double regular;   /* the share of rows that have the usual width, if that is two or more */
    bool is_headed;   /* some row has usual headings */
    bool cuts_digits; /* every cut is between two digits, as a decimal comma would be */
} trial;

static bool cuts_only_digits(const row_block *sample) {
    bool are_all = true;
    for (const text_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        for (int column = 1; column < row->count; column++) {
            const char *before = row->fields[column - 1];
            are_all &=
                *before && is_digit(before[strlen(before) - 1]) && is_digit(*row->fields[column]);
        }
    }
    return are_all;
}

static trial judge(const row_block *sample, table_kind kind, int separator) {
    int rows = 0;
    int width = usual_width(sample, 2, &rows);
    trial tried = {.separator = separator,
                   .regular = rows / (double)MAX(sample->count + (sample->status != THAW_OK), 1),
                   .cuts_digits = separator == ',' && cuts_only_digits(sample)};
    for (int64_t at = 0; at < MIN(sample->count, MOST_TITLE_ROWS); at++) {
        const text_row *row = &sample->rows[at];
        tried.is_headed |= row->count > 1 && has_usual_headings(row, kind) &&
                           (separator != SPACES || row->count == width) &&
                           (rows > 1 || sample->count <= 2 || separator != SPACES);
    }
    /* Ids may well hold spaces and bars, and titles hold spaces. */
    bool needs_heading = kind == TABLE_OF_IDS &&
                         (separator == SPACES || separator == '|' || separator == DOUBLE_COLON);
    if (separator == SPACES && (tried.regular < 0.6 || (needs_heading && tried.regular < 1))) {
        tried.is_headed = false;
        tried.regular = 0;
    }
    tried.regular = needs_heading && !tried.is_headed ? 0 : tried.regular;
    return tried;
}

/* Whether `later` makes as good a table as `best`, and nothing says which is meant. */
static bool is_rival(trial best, trial later) {
    if (best.is_headed || best.regular < 1 || later.regular < 1 || later.cuts_digits ||
        best.separator == DOUBLE_COLON || best.separator == '\t') {
        return false;
    }
    return later.separator != SPACES;
}

static bool is_better(trial later, trial best) {
    if (later.is_headed != best.is_headed) {
        return later.is_headed;
    }
    if (later.separator == SPACES) {
        return later.regular > 0 && (best.regular < 0.5 || (best.cuts_digits && best.regular < 1));
    }
    return later.regular > best.regular;
}

static thaw_status try_each(input *file, text_window *window, table_kind kind, row_block *sample,
                            int *separator) {
    trial best = {.separator = ','};
    int rival = 0;
    for (int at = 0; usual[at].separator != NO_SEPARATOR; at++) {
        TRY(take_sample(file, window, usual[at].separator, sample));
        trial tried = judge(sample, kind, usual[at].separator);
        if (is_better(tried, best)) {
            best = tried;
            rival = 0;
        } else if (is_rival(best, tried)) {
            rival = tried.separator;
        } else if (tried.separator == SPACES && tried.regular == 1 && best.cuts_digits &&
                   !best.is_headed && sample->rows[0].count > 2) {
            rival = SPACES;
        }
    }
    if (rival) {
        return REFUSE(file, window->line,
                      "both %s and %s make a table of this; give --separator with the one meant",
                      separator_name(best.separator).text, separator_name(rival).text);
    }
    *separator = best.separator;
    return THAW_OK;
}

thaw_status find_separator(input *file, text_window *window, table_kind kind, row_block *sample,
                           int *separator) {
    TRY(take_sample(file, window, NO_SEPARATOR, sample));
    const char *first = sample->count ? sample->rows[0].fields[0] : "";
    if (file->options.separator) {
        TRY(parse_separator(file->context, file->options.separator, separator));
    } else if (strncasecmp(first, "sep=", 4) == 0 && strlen(first) == 5 && first[4] != '"') {
        *separator = (unsigned char)first[4]; /* as Excel reads it */
    } else if (kind != TABLE_OF_EVENTS && names_an_id(first) && !strpbrk(first, ",;\t|:")) {
        *separator = ',';
    } else {
        TRY(try_each(file, window, kind, sample, separator));
    }
    return take_sample(file, window, *separator, sample);
}
