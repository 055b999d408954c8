#include "io/read/id_column.h"

#include "base/numbers.h"

static int rank_of(const char *heading, role side) {
    if (side != ROLE_ID) {
        return heading_rank(heading, side);
    }
    return MIN(heading_rank(heading, ROLE_USER), heading_rank(heading, ROLE_ITEM));
}

/* "product_id" comes before "id", and "id" before "product", which may be a name. Of equals the
 * first counts, as it does in a list. -1 if there is no such heading. */
static int by_heading(const table_top *top, role side) {
    int best = -1;
    int best_grade = 0;
    for (int column = 0; column < top->width; column++) {
        const char *heading = heading_of(top, column);
        int grade = heading_rank(heading, ROLE_ID) < NOT_USUAL ? 2 : 0;
        if (rank_of(heading, side) < NOT_USUAL) {
            bool is_sure = column == 0 || ends_as_id(heading) ||
                           rank_of(heading, side) <= rank_of("uid", ROLE_USER);
            grade = is_sure ? 3 : 1;
        }
        if (grade > best_grade) {
            best = column;
            best_grade = grade;
        }
    }
    /* "film,artist": a word that could name the id may as well name an attribute. */
    bool is_outdone = best_grade == 1 && look_at(top->rows, top->count, best).distinct < top->count;
    return is_outdone ? -1 : best;
}

static int count_known(const table_top *top, int column, const names *known) {
    int count = 0;
    for (int at = 0; at < top->count; at++) {
        count += names_find(known, top->rows[at].fields[column]) >= 0;
    }
    return count;
}

/* Looks for a column of distinct, known ids where the one in hand has hardly any. */
static thaw_status by_values(input *file, const table_top *top, const names *known, bool is_headed,
                             int *column) {
    column_look own = look_at(top->rows, top->count, *column);
    bool is_doubtful = 10 * count_known(top, *column, known) <= top->count ||
                       (!is_headed && 2 * own.distinct < top->count);
    for (int other = 0; is_doubtful && other < top->width; other++) {
        if (other == *column || 2 * count_known(top, other, known) <= top->count) {
            continue;
        }
        column_look look = look_at(top->rows, top->count, other);
        bool is_named = names_an_id(heading_of(top, other)) || ends_as_id(heading_of(top, other));
        if (look.distinct < 0.9 * top->count || (is_headed && !is_named) || top->count < 3) {
            continue;
        }
        if (!is_named && look.numbers > 0) { /* prices or years may equal ids by chance */
            return REFUSE(file, line_of(top),
                          "column %d matches the ratings' ids better than column %d; give "
                          "--columns id=%d or id=%d",
                          other + 1, *column + 1, other + 1, *column + 1);
        }
        REMARK(file, "the ids are taken from column %d, which matches the ratings", other + 1);
        *column = other;
        break;
    }
    return THAW_OK;
}

thaw_status find_id_column(input *file, const table_top *top, role side, const names *known,
                           int *column) {
    int chosen[ROLES];
    TRY(find_choices(file, top, 1 << ROLE_ID, chosen));
    *column = chosen[ROLE_ID] >= 0 ? chosen[ROLE_ID] : chosen[side];
    if (*column >= 0) {
        return THAW_OK;
    }
    *column = by_heading(top, side);
    bool is_headed = *column >= 0;
    if (!is_headed) {
        column_look first = look_at(top->rows, top->count, 0);
        bool is_index = top->header && top->width > 1 && names_an_index(heading_of(top, 0)) &&
                        first.counts_rows && first.low == 0;
        *column = is_index && (side == ROLE_ID || ends_as_id(heading_of(top, 1)));
    }
    return known ? by_values(file, top, known, is_headed, column) : THAW_OK;
}
