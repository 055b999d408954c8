/* Key aspects. Each feature makes up to two statements: an even one, "has this token" or "is above
 * this number", and for numbers an odd one, "is at most this number". */
#include "base/numbers.h"
#include "base/sort.h"
#include "model/clusters.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { MOST_ASPECTS = 3, NO_STATEMENT = -1 };

/* A rarer statement may be telling, but does not describe the cluster. */
static const double LEAST_SHARE = 0.2;

typedef struct statement {
    int32_t everywhere; /* of how many points it is true */
    int32_t inside;     /* and of how many in the cluster at hand */
    int32_t witness;    /* one of those */
} statement;

typedef struct aspect_search {
    thaw_context *context;
    arena *scratch;
    const encoder *code;
    const sparse *features;
    const attribute_rows *attributes;
    int32_t points;
    int32_t *column_of; /* each feature's */
    statement *statements;
    int32_t *met; /* the statements that are true of someone in the cluster at hand */
    int32_t met_count;
} aspect_search;

static attribute_type type_of(const aspect_search *search, int32_t feature) {
    return search->code->type[search->column_of[feature]];
}

static bool is_scalar(attribute_type type) {
    return type == TYPE_NUMBER || type == TYPE_DATE;
}

static int32_t statement_of(const aspect_search *search, int32_t feature, double value) {
    const encoder *code = search->code;
    if (is_scalar(type_of(search, feature))) {
        double up_the_ramp = value / code->scale[feature] + code->centre[feature];
        return 2 * feature + (up_the_ramp < 1e-12);
    }
    return type_of(search, feature) == TYPE_VECTOR ? NO_STATEMENT : 2 * feature;
}

static void count_row(aspect_search *search, int32_t index) {
    sparse_row row = row_of(search->features, index);
    for (int32_t at = 0; at < row.count; at++) {
        int32_t said = statement_of(search, row.index[at], value_at(row, at));
        if (said != NO_STATEMENT && search->statements[said].inside++ == 0) {
            search->statements[said].witness = index;
            search->met[search->met_count++] = said;
        }
    }
}

static void forget_counts(aspect_search *search) {
    while (search->met_count > 0) {
        search->statements[search->met[--search->met_count]].inside = 0;
    }
}

/* Of membership, in nats, summed over a group of `all` points (12). */
static double entropy(double members, double all) {
    double others = all - members;
    return members > 0 && others > 0 ? -members * log(members / all) - others * log(others / all)
                                     : 0;
}

static double gain_of(statement said, double members, double points) {
    if (said.inside < LEAST_SHARE * members || said.inside * points <= said.everywhere * members) {
        return 0;
    }
    return entropy(members, points) - entropy(said.inside, said.everywhere) -
           entropy(members - said.inside, points - said.everywhere);
}

/* Twice the gain is the G statistic, so chance seldom lifts any of n statements past log n + 2. */
static int32_t best_statement(const aspect_search *search, int32_t members) {
    double most = log(2.0 * feature_count(search->code)) + 2;
    int32_t chosen = NO_STATEMENT;
    for (int32_t at = 0; at < search->met_count; at++) {
        double gain = gain_of(search->statements[search->met[at]], members, search->points);
        if (gain > most) {
            most = gain;
            chosen = search->met[at];
        }
    }
    return chosen;
}

/* Only a list has more than one thing to say: a second threshold would repeat the first. */
static void withdraw(aspect_search *search, int32_t chosen) {
    int32_t column = search->column_of[chosen / 2];
    bool is_list = type_of(search, chosen / 2) == TYPE_LIST;
    int32_t kept = 0;
    for (int32_t at = 0; at < search->met_count; at++) {
        int32_t said = search->met[at];
        if (is_list ? said == chosen : search->column_of[said / 2] == column) {
            search->statements[said].inside = 0;
        } else {
            search->met[kept++] = said;
        }
    }
    search->met_count = kept;
}

static number_text format_scalar(attribute_type type, double number) {
    number_text shown = format_number(number);
    struct tm date;
    if (type == TYPE_DATE && fabs(number) < 1e12 && gmtime_r(&(time_t){(time_t)number}, &date)) {
        strftime(shown.text, sizeof shown.text, "%F", &date);
    }
    return shown;
}

static thaw_status put_in_words(const aspect_search *search, int32_t said, char **words) {
    static const char *const relations[2][2] = {{"above", "at most"}, {"after", "up to"}};
    int32_t feature = said / 2;
    int32_t column = search->column_of[feature];
    attribute_type type = type_of(search, feature);
    const char *name = name_at(&search->attributes->columns, column);
    if (is_scalar(type)) {
        return arena_print(search->context, search->scratch, words, "%s %s %s", name,
                           relations[type == TYPE_DATE][said % 2],
                           format_scalar(type, search->code->low[feature]).text);
    }
    /* Tokens are in lower case, so the spelling comes from a member's own text. */
    const char *token =
        name_at(&search->code->features, feature) + strlen(name_feature(column, "").text);
    attribute_row row = {{search->attributes}, {search->statements[said].witness}};
    const char *spelt = strcasestr(attribute_value(row, column), token);
    return arena_print(search->context, search->scratch, words, "%s: %.*s", name,
                       (int)strlen(token), spelt ? spelt : token);
}

static thaw_status describe(aspect_search *search, int32_t members, char **text) {
    *text = "";
    for (int count = 0; count < MOST_ASPECTS; count++) {
        int32_t chosen = best_statement(search, members);
        if (chosen == NO_STATEMENT) {
            break;
        }
        char *words = NULL;
        TRY(put_in_words(search, chosen, &words));
        TRY(arena_print(search->context, search->scratch, text, "%s%s%s", *text, count ? "; " : "",
                        words));
        withdraw(search, chosen);
    }
    return THAW_OK;
}

static thaw_status count_everywhere(aspect_search *search, const cluster_record *record) {
    const encoder *code = search->code;
    int64_t count = feature_count(code);
    ALLOCATE(search->context, search->scratch, search->column_of, count);
    ALLOCATE(search->context, search->scratch, search->statements, 2 * count);
    ALLOCATE(search->context, search->scratch, search->met, 2 * count);
    for (int32_t column = 0; column < code->columns; column++) {
        for (int32_t feature = code->first[column]; feature < code->first[column + 1]; feature++) {
            search->column_of[feature] = column;
        }
    }
    for (int32_t point = 0; point < record->points; point++) {
        count_row(search, record->index[point]);
    }
    for (int64_t said = 0; said < 2 * count; said++) {
        search->statements[said].everywhere = search->statements[said].inside;
    }
    return THAW_OK;
}

thaw_status find_key_aspects(thaw_context *context, arena *memory, const dataset *data,
                             thaw_side side, cluster_record *record) {
    SCRATCH(scratch);
    aspect_search search = {context,
                            &scratch,
                            &data->encoders[side],
                            &data->features[side],
                            &data->attributes[side],
                            record->points};
    TRY(count_everywhere(&search, record));
    keyed *order = NULL;
    ALLOCATE(context, &scratch, order, 2 * (int64_t)record->points);
    for (int32_t point = 0; point < record->points; point++) {
        order[point] = (keyed){(uint32_t)record->label[point], record->index[point]};
    }
    sort_keyed(order, order + record->points, record->points);
    for (int32_t cluster = 0, next = 0; cluster < record->clusters; cluster++) {
        int32_t first = next;
        forget_counts(&search);
        while (next < record->points && order[next].key == (uint32_t)cluster) {
            count_row(&search, (int32_t)order[next++].index);
        }
        char *text = NULL;
        TRY(describe(&search, next - first, &text));
        TRY(texts_add(context, memory, &record->aspects, text));
    }
    return THAW_OK;
}
