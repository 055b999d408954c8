#include "io/columns.h"

#include "base/numbers.h"
#include "data/log.h"

#include <string.h>

static const struct {
    const char *name;
    const char *headings; /* as fold_name spells them */
} roles[ROLES] = {
    [ROLE_USER] = {"user", "user userid uid customer customerid visitor visitorid member memberid "
                           "reviewerid username"},
    [ROLE_ITEM] = {"item", "item itemid iid movie movieid product productid sku article articleid "
                           "book bookid isbn asin joke jokeid song songid trackid"},
    [ROLE_RATING] = {"rating", "rating ratings stars score"},
    [ROLE_COUNT] = {"count", "count plays playcount quantity qty clicks views weight"},
    [ROLE_TIME] = {"timestamp", "timestamp time date datetime ts createdat"},
    [ROLE_EVENT] = {"event", "event eventtype action feedbacktype"},
};

bool names_an_id(const char *heading) {
    return is_listed(heading, "id ids") || is_listed(heading, roles[ROLE_USER].headings) ||
           is_listed(heading, roles[ROLE_ITEM].headings);
}

bool is_missing(const char *cell) {
    return !*cell || strcmp(cell, "NA") == 0;
}

static bool is_number(const char *cell) {
    double number = 0;
    return parse_number(cell, &number);
}

/* A first row with no digit, above a column in which every row has one. */
static bool looks_like_header(row_sample sample) {
    bool stands_out = false;
    for (int column = 0; column < sample.rows[0].count; column++) {
        const char *first = sample.rows[0].fields[column];
        if (strpbrk(first, "0123456789")) {
            return false;
        }
        bool all_have_digits = sample.count > 1;
        for (int row = 1; row < sample.count; row++) {
            all_have_digits &= strpbrk(sample.rows[row].fields[column], "0123456789") != NULL;
        }
        stands_out |= all_have_digits;
    }
    return stands_out;
}

static thaw_status choose_column(thaw_context *context, char *choice, const text_row *first,
                                 bool pairs_only, layout *found) {
    const char *name = strsep(&choice, "=");
    role named = 0;
    while (named < ROLES && !is_listed(name, roles[named].name)) {
        named++;
    }
    if (!choice || named == ROLES) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "--columns takes ROLE=COLUMN, where ROLE is user, item, rating, count, "
                    "timestamp or event; got '%s'",
                    name);
    }
    if (pairs_only && named > ROLE_ITEM) { /* the same choices may describe a history too */
        return THAW_OK;
    }
    for (int column = 0; column < first->count; column++) {
        if (strcmp(fold_name(first->fields[column]).text, fold_name(choice).text) == 0 &&
            !is_number(choice)) {
            found->column[named] = column;
            found->has_header = true;
            return THAW_OK;
        }
    }
    double position = 0;
    if (!parse_number(choice, &position) || position < 1 || position > first->count) {
        return FAIL(context, THAW_BAD_INPUT, "there is no column '%s'", choice);
    }
    found->column[named] = (int)position - 1;
    return THAW_OK;
}

static bool is_taken(const layout *found, int column) {
    for (role each = 0; each < ROLES; each++) {
        if (found->column[each] == column) {
            return true;
        }
    }
    return false;
}

static void match_headings(const text_row *first, layout *found) {
    for (int column = 0; column < first->count; column++) {
        for (role each = 0; each < ROLES; each++) {
            if (found->column[each] < 0 && !is_taken(found, column) &&
                is_listed(first->fields[column], roles[each].headings)) {
                found->column[each] = column;
            }
        }
    }
}

/* One heading could be a coincidence: "view" is an event and "joke" may be an item. */
static bool has_usual_headings(const text_row *first) {
    int usual = 0;
    for (int column = 0; column < first->count; column++) {
        bool is_usual = names_an_id(first->fields[column]);
        for (role each = 0; each < ROLES; each++) {
            is_usual |= is_listed(first->fields[column], roles[each].headings);
        }
        usual += is_usual;
    }
    return usual >= 2;
}

/* What an unnamed column holds, judged by its first value. */
static role guess_role(const layout *found, const char *value) {
    double number = 0;
    if (found->column[ROLE_USER] < 0 || found->column[ROLE_ITEM] < 0) {
        return found->column[ROLE_USER] < 0 ? ROLE_USER : ROLE_ITEM;
    }
    if (parse_number(value, &number)) {
        return number < 1e8 && found->column[ROLE_RATING] < 0 ? ROLE_RATING : ROLE_TIME;
    }
    if (is_missing(value)) {
        return ROLE_RATING;
    }
    return *value >= '0' && *value <= '9' ? ROLE_TIME : ROLE_EVENT;
}

thaw_status find_layout(thaw_context *context, row_sample sample, const char *chosen,
                        bool pairs_only, layout *found) {
    SCRATCH(scratch);
    const text_row *first = &sample.rows[0];
    memset(found->column, -1, sizeof found->column);
    bool is_named = has_usual_headings(first);
    found->has_header = is_named || looks_like_header(sample) ||
                        (pairs_only && first->count > 1 && is_listed(first->fields[0], "a") &&
                         is_listed(first->fields[1], "b"));
    char *choices = NULL;
    TRY(arena_print(context, &scratch, &choices, "%s", chosen ? chosen : ""));
    while (choices && *choices) {
        TRY(choose_column(context, strsep(&choices, ","), first, pairs_only, found));
    }
    if (found->has_header) {
        match_headings(first, found);
    }
    bool is_positional = found->column[ROLE_USER] < 0 && found->column[ROLE_ITEM] < 0;
    const text_row *example = &sample.rows[MIN((int)found->has_header, sample.count - 1)];
    for (int column = 0; column < first->count; column++) {
        role guess = guess_role(found, example->fields[column]);
        if (is_taken(found, column)) {
            continue;
        }
        if (found->column[guess] < 0 && (is_positional || guess <= ROLE_ITEM)) {
            found->column[guess] = column;
        } else if (!pairs_only) {
            notify(context, "column %d ('%s') is not used; --columns can give it a role",
                   column + 1, first->fields[column]);
        }
    }
    if (found->column[ROLE_USER] < 0 || found->column[ROLE_ITEM] < 0) {
        return FAIL(context, THAW_BAD_INPUT,
                    "a user and an item column are needed, separated by commas or tabs");
    }
    return THAW_OK;
}
