#include "io/read/choices.h"

#include "base/numbers.h"
#include "data/log.h"

#include <string.h>

typedef struct choice {
    char role[32];
    char column[256];
} choice;

static bool next_choice(const char **list, choice *next) {
    if (!*list || !**list) {
        return false;
    }
    int length = (int)strcspn(*list, ",");
    int equals = (int)strcspn(*list, ",=");
    snprintf(next->role, sizeof next->role, "%.*s", equals, *list);
    equals += equals < length;
    snprintf(next->column, sizeof next->column, "%.*s", length - equals, *list + equals);
    *list += length + ((*list)[length] == ',');
    return true;
}

static bool is_position(const char *column) {
    return strlen(column) < 9 && !column[strspn(column, "0123456789")];
}

/* A heading spelled just so comes before one that only folds alike. */
static int find_heading(const text_row *row, const char *name) {
    folded_name folded = fold_name(name);
    int found = NOT_CHOSEN;
    for (int column = row && !is_position(name) ? row->count - 1 : -1; column >= 0; column--) {
        if (strcmp(row->fields[column], name) == 0) {
            return column;
        }
        found = strcmp(fold_name(row->fields[column]).text, folded.text) == 0 ? column : found;
    }
    return found;
}

bool has_chosen_heading(const input *file, const text_row *row) {
    choice each;
    for (const char *list = file->options.columns; next_choice(&list, &each);) {
        if (strcmp(each.column, "none") != 0 && find_heading(row, each.column) >= 0) {
            return true;
        }
    }
    return false;
}

static thaw_status locate(input *file, const table_top *top, const char *name, int *column) {
    double position = 0;
    if (strcmp(name, "none") == 0) {
        *column = NO_COLUMN;
    } else if (is_position(name) && parse_number(name, &position) && position >= 1 &&
               position <= top->width) {
        *column = (int)position - 1;
    } else {
        return REFUSE(file, line_of(top), "there is no column '%s' among the %d here", name,
                      top->width);
    }
    return THAW_OK;
}

thaw_status find_choices(input *file, const table_top *top, unsigned required, int chosen[ROLES]) {
    for (role each = 0; each < ROLES; each++) {
        chosen[each] = NOT_CHOSEN;
    }
    choice each;
    for (const char *list = file->options.columns; next_choice(&list, &each);) {
        role named = 0;
        while (named < ROLES && !is_listed(each.role, role_name(named))) {
            named++;
        }
        if (named == ROLES || !*each.column) {
            return FAIL(file->context, THAW_BAD_ARGUMENT,
                        "--columns takes ROLE=COLUMN, where ROLE is user, item, rating, count, "
                        "timestamp, event or id; got '%s'",
                        each.role);
        }
        chosen[named] = find_heading(top->header, each.column);
        if (chosen[named] == NOT_CHOSEN && required >> named & 1) {
            TRY(locate(file, top, each.column, &chosen[named]));
        }
        chosen[named] = chosen[named] < top->width ? chosen[named] : NOT_CHOSEN;
    }
    return THAW_OK;
}
