/* Which pairs a good list should hold. */
#include "base/numbers.h"
#include "eval/source.h"

/* What one event of a kind is worth; among events, a rating counts at the top of its scale. */
static double strength_of(const feedback *meaning, int32_t kind) {
    double once = kind == meaning->rating_kind ? meaning->high : 1;
    return feedback_value(meaning, &(uint8_t){(uint8_t)kind}, &once, 1);
}

static thaw_status choose_event(thaw_context *context, const feedback *meaning, const char *asked,
                                int32_t *chosen) {
    *chosen = asked ? names_find(&meaning->kinds, fold_name(asked).text) : 0;
    if (*chosen < 0) {
        set_message(context, "there is no event '%s' to count as liked; the data has", asked);
        for (int32_t kind = 0; kind < names_count(&meaning->kinds); kind++) {
            set_message(context, "%s%s %s", context->message, kind ? "," : "",
                        name_at(&meaning->kinds, kind));
        }
        return THAW_BAD_ARGUMENT;
    }
    for (int32_t kind = 0; !asked && kind < names_count(&meaning->kinds); kind++) {
        *chosen = strength_of(meaning, kind) > strength_of(meaning, *chosen) ? kind : *chosen;
    }
    return THAW_OK;
}

/* A pair whose events add up to an objection, as a returned purchase does, is not liked. */
static thaw_status mark_events(thaw_context *context, arena *memory, const char *asked,
                               source *all) {
    const dataset *data = &all->data;
    const feedback *meaning = &data->meaning;
    int32_t chosen = 0;
    TRY(choose_event(context, meaning, asked, &chosen));
    double least = strength_of(meaning, chosen);
    double top_quarter = meaning->high - (meaning->high - meaning->low) / 4;
    for (int32_t user = 0; user < data->matrix.rows; user++) {
        event_row row = events_of(&data->events, user);
        for (int32_t at = 0; at < row.entries.count; at++) {
            int32_t kind = kind_at(row, at);
            double value = row.entries.value[at];
            int64_t pair = find_pair(all, user, row.entries.index[at]);
            bool counts = kind == meaning->rating_kind ? value >= top_quarter : value > 0;
            all->pairs[pair].is_liked |=
                counts && strength_of(meaning, kind) >= least && data->matrix.value[pair] > 0;
        }
    }
    if (names_count(&meaning->kinds) == 1) {
        return arena_print(context, memory, &all->liked_words, "any event");
    }
    return arena_print(context, memory, &all->liked_words, "'%s' or an event as strong",
                       name_at(&meaning->kinds, chosen));
}

thaw_status source_mark_liked(thaw_context *context, arena *memory, const char *asked,
                              source *all) {
    bool is_rated = has_ratings(&all->data);
    all->liked_from = liked_from(&all->data.meaning);
    bool is_number = asked && parse_number(asked, &all->liked_from);
    if (!is_rated && !is_number) {
        return mark_events(context, memory, asked, all);
    }
    if (asked && !is_number) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "the data has ratings, so --liked takes the least that is liked, not '%s'",
                    asked);
    }
    for (int64_t pair = 0; pair < all->count; pair++) {
        all->pairs[pair].is_liked = all->data.matrix.value[pair] >= all->liked_from;
    }
    return arena_print(context, memory, &all->liked_words, "a %s of %s or more",
                       is_rated ? "rating" : "strength", format_number(all->liked_from).text);
}
