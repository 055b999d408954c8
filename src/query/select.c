#include "query/select.h"

#include <float.h>
#include <math.h>

/* Offers [first, end) by `scores`; with `only_nan`, just those for which it holds NaN. */
static void offer_range(const selection *rules, const float *scores, const float *only_nan,
                        int32_t first, int32_t end, best *kept) {
    while (first < end) {
        int32_t places[FOUND_AT_ONCE + SPARE_PLACES];
        /* Of equal scores the earlier is better, so reaching the bar is not enough. */
        hopefuls found = {scores, nextafterf(bar_of(kept), INFINITY), places, FOUND_AT_ONCE,
                          .is_blocked = rules->is_blocked};
        first = rules->kernel->find_hopefuls(&found, first, end);
        for (const int32_t *at = places; at < places + found.count; at++) {
            if (!only_nan || isnan(only_nan[*at])) {
                best_offer(kept, (scored){MIN(scores[*at], FLT_MAX), *at});
            }
        }
    }
}

static bool goes_first(const selection *rules, scored a, scored b) {
    if (a.score != b.score) {
        return a.score > b.score;
    }
    uint64_t seed = rules->view->data->seed;
    return hash_text(view_id(rules->view, rules->side, a.index), seed) <
           hash_text(view_id(rules->view, rules->side, b.index), seed);
}

/* Trained and new ids are each numbered in the order of their hashes. Choosing from each and
 * merging breaks ties by hash across both. */
int32_t merge_best(const selection *rules, best trained, best added, list_entry *list) {
    int32_t count = MIN(trained.capacity, trained.count + added.count);
    best_sort(&trained);
    best_sort(&added);
    for (int32_t at = 0; at < count; at++) {
        bool is_trained = added.count == 0 || (trained.count > 0 &&
                                               goes_first(rules, *trained.entries, *added.entries));
        best *from = is_trained ? &trained : &added;
        list[at] =
            (list_entry){from->entries->index, (basis)from->entries->note, from->entries->score};
        from->entries++;
        from->count--;
    }
    return count;
}

static int32_t choose(const selection *rules, const float *scores, const float *only_nan,
                      int32_t length, list_entry *list) {
    int32_t boundary = count_of(rules->view->data, rules->side);
    best trained = {.entries = rules->room, .capacity = length};
    best added = {.entries = rules->room + length, .capacity = length};
    offer_range(rules, scores, only_nan, 0, boundary, &trained);
    offer_range(rules, scores, only_nan, boundary, view_count(rules->view, rules->side), &added);
    return merge_best(rules, trained, added, list);
}

int32_t select_list(const selection *rules, const ranking *scores, list_entry *list) {
    int32_t scored_count = choose(rules, scores->score, NULL, rules->length, list);
    for (int32_t at = 0; at < scored_count; at++) {
        list[at].score += scores->offset;
        list[at].basis = scores->basis[list[at].index];
    }
    if (scored_count == rules->length) {
        return scored_count;
    }
    list_entry *filler = list + scored_count;
    int32_t filled =
        choose(rules, rules->popularity, scores->score, rules->length - scored_count, filler);
    /* Shifted where needed, so that scores never rise down a list. */
    double shift = scored_count && filled ? MIN(filler[-1].score - filler[0].score, 0) : 0;
    for (int32_t at = 0; at < filled; at++) {
        filler[at].score = scored_count
                               ? MIN(filler[at].score + shift, list[scored_count - 1].score)
                               : filler[at].score;
    }
    return scored_count + filled;
}
