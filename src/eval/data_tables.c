/* The data at a glance. Nothing here names a user or an item, so a report can be passed around. */
#include "base/numbers.h"
#include "base/sort.h"
#include "eval/evaluation.h"

#include <math.h>

enum { MOST_BARS = 20, BANDS = 24 };

static thaw_status add_fact(thaw_context *context, thaw_table *table, const char *key,
                            const char *value) {
    return value ? table_add_row(context, table, (cell[]){{key}, {value}}) : THAW_OK;
}

static thaw_status add_data_facts(thaw_context *context, const source *all, thaw_table *table) {
    const dataset *data = &all->data;
    char text[96];
    TRY(add_fact(context, table, "users", format_number(count_of(data, THAW_USERS)).text));
    TRY(add_fact(context, table, "items", format_number(count_of(data, THAW_ITEMS)).text));
    TRY(add_fact(context, table, "pairs", format_number((double)all->count).text));
    snprintf(text, sizeof text, "ratings from %s to %s", format_number(data->meaning.low).text,
             format_number(data->meaning.high).text);
    TRY(add_fact(context, table, "feedback", has_ratings(data) ? text : "implicit"));
    return add_fact(context, table, "liked", all->liked_words);
}

thaw_status tabulate_facts(thaw_context *context, arena *memory, const thaw_evaluation *done,
                           thaw_table **table) {
    static const heading headings[] = {{"key"}, {"value"}};
    const plan *rules = &done->setting.rules;
    const source *all = &done->setting.all;
    split_kind kind = rules->kind;
    bool is_random = kind == SPLIT_KFOLD || kind == SPLIT_BOOTSTRAP || kind == SPLIT_FILE;
    bool has_share = kind != SPLIT_LEAVE_ONE_OUT && !is_random;
    char text[32];
    TRY(table_begin(context, memory, headings, COUNT_OF(headings), table));
    TRY(add_data_facts(context, all, *table));
    TRY(add_fact(context, *table, "split", split_name(kind)));
    TRY(add_fact(context, *table, "order", is_timed_log(all) && !is_random ? "by time" : NULL));
    snprintf(text, sizeof text, "%.3g%%", 100 * rules->share);
    TRY(add_fact(context, *table, "held out", has_share ? text : NULL));
    TRY(add_fact(context, *table, "new users", rules->newcomers[THAW_USERS].text));
    TRY(add_fact(context, *table, "new items", rules->newcomers[THAW_ITEMS].text));
    TRY(add_fact(context, *table, "folds", format_number(rules->folds).text));
    snprintf(text, sizeof text, "%llu", (unsigned long long)all->data.seed);
    return add_fact(context, *table, "seed", text);
}

typedef struct bars {
    int count;
    double at[MOST_BARS];
    double heights[MOST_BARS];
} bars;

/* A bar for each rating, in order; false if there are too many. */
static bool count_levels(const source *all, bars *found) {
    for (int64_t pair = 0; pair < all->count; pair++) {
        double rating = all->data.matrix.value[pair];
        int bar = 0;
        while (bar < found->count && found->at[bar] < rating) {
            bar++;
        }
        if (bar == found->count || found->at[bar] != rating) {
            if (found->count == MOST_BARS) {
                return false;
            }
            size_t moved = (size_t)(found->count++ - bar) * sizeof(double);
            memmove(found->at + bar + 1, found->at + bar, moved);
            memmove(found->heights + bar + 1, found->heights + bar, moved);
            found->at[bar] = rating;
            found->heights[bar] = 0;
        }
        found->heights[bar]++;
    }
    return true;
}

static void count_bins(const source *all, bars *found) {
    const feedback *scale = &all->data.meaning;
    double width = (scale->high - scale->low) / MOST_BARS;
    *found = (bars){.count = MOST_BARS};
    for (int bar = 0; bar < MOST_BARS; bar++) {
        found->at[bar] = scale->low + (bar + 0.5) * width;
    }
    for (int64_t pair = 0; pair < all->count; pair++) {
        double bar = (all->data.matrix.value[pair] - scale->low) / width;
        found->heights[(int)CLAMP(bar, 0, MOST_BARS - 1)]++;
    }
}

static thaw_status add_kinds(thaw_context *context, const dataset *data, thaw_table *table) {
    double heights[MOST_KINDS] = {0};
    for (int64_t at = 0; at < sparse_count(&data->events.entries); at++) {
        heights[data->events.kind ? data->events.kind[at] : 0]++;
    }
    for (int32_t kind = 0; kind < names_count(&data->meaning.kinds); kind++) {
        const cell row[] = {{name_at(&data->meaning.kinds, kind)}, {.number = heights[kind]}};
        TRY(table_add_row(context, table, row));
    }
    return THAW_OK;
}

thaw_status tabulate_distribution(thaw_context *context, arena *memory, const thaw_evaluation *done,
                                  thaw_table **table) {
    static const heading headings[] = {{"label"}, {"count", THAW_INTEGER}};
    const source *all = &done->setting.all;
    TRY(table_begin(context, memory, headings, COUNT_OF(headings), table));
    if (!has_ratings(&all->data)) {
        return add_kinds(context, &all->data, *table);
    }
    bars found = {0};
    if (!count_levels(all, &found)) {
        count_bins(all, &found);
    }
    for (int bar = 0; bar < found.count; bar++) {
        number_text label = format_number(found.at[bar]);
        TRY(table_add_row(context, *table, (cell[]){{label.text}, {.number = found.heights[bar]}}));
    }
    return THAW_OK;
}

/* The users or the items in bands of equal size, the most active first. */
typedef struct banding {
    int32_t count;
    uint8_t *band_of;
    double sizes[BANDS];
} banding;

static thaw_status find_bands(thaw_context *context, arena *memory, const source *all,
                              thaw_side side, banding *bands) {
    int64_t count = count_of(&all->data, side);
    keyed *order = NULL;
    *bands = (banding){.count = (int32_t)MIN(count, BANDS)};
    ALLOCATE(context, memory, order, 2 * count);
    ALLOCATE(context, memory, bands->band_of, count);
    for (int64_t at = 0; at < count; at++) {
        order[at] = (keyed){INT32_MAX, at};
    }
    for (int64_t pair = 0; pair < all->count; pair++) {
        order[member_of(all, pair, side)].key--;
    }
    sort_keyed(order, order + count, count);
    for (int64_t at = 0; at < count; at++) {
        bands->band_of[order[at].index] = (uint8_t)(at * bands->count / count);
        bands->sizes[at * bands->count / count]++;
    }
    return THAW_OK;
}

thaw_status tabulate_heat(thaw_context *context, arena *memory, const thaw_evaluation *done,
                          thaw_table **table) {
    static const heading headings[] = {{"row", THAW_INTEGER},
                                       {"column", THAW_INTEGER},
                                       {"density", THAW_REAL},
                                       {"mean", THAW_REAL}};
    SCRATCH(scratch);
    const source *all = &done->setting.all;
    banding users;
    banding items;
    term cells[BANDS][BANDS] = {0};
    TRY(find_bands(context, &scratch, all, THAW_USERS, &users));
    TRY(find_bands(context, &scratch, all, THAW_ITEMS, &items));
    for (int64_t pair = 0; pair < all->count; pair++) {
        term *own = &cells[users.band_of[member_of(all, pair, THAW_USERS)]]
                          [items.band_of[member_of(all, pair, THAW_ITEMS)]];
        own->sum += all->data.matrix.value[pair];
        own->count++;
    }
    TRY(table_begin(context, memory, headings, COUNT_OF(headings), table));
    for (int row = 0; row < users.count; row++) {
        for (int column = 0; column < items.count; column++) {
            term own = cells[row][column];
            bool has_mean = has_ratings(&all->data) && own.count > 0;
            const cell added[] = {{.number = row},
                                  {.number = column},
                                  {.number = own.count / users.sizes[row] / items.sizes[column]},
                                  {.number = has_mean ? own.sum / own.count : NAN}};
            TRY(table_add_row(context, *table, added));
        }
    }
    return THAW_OK;
}
