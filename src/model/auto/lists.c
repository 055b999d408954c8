/* `auto`'s lists. A score is the item's share of the user's next likes among the trained items that
 * they lack, and the blend gives its logarithm up to a constant. */
#include "model/auto/auto.h"

#include <float.h>
#include <string.h>

enum { STRETCHES = 24, BLENDED_AT_ONCE = 48, SAMPLE_DEVIATIONS = 4 };

/* At most BLEND_BATCH items, into `logs`, which has room for so many. */
static void blend_items(const auto_scorer *self, const int32_t *items, int32_t count, float *logs) {
    signal_set signals = read_items(&self->reader, items, count);
    self->shared->source.kernel->blend_signals(&self->network, &signals, logs);
    for (int32_t at = 0; at < count; at++) {
        logs[at] += self->shared->handicaps[items[at]];
    }
}

static bool has_few_items(const auto_scorer *self) {
    return count_of(self->shared->source.items->data, THAW_ITEMS) <= FEW_ITEMS;
}

/* No score passes its ceiling, so a list that is found by them is exactly the head of the ranking.
 */
static void find_shares(const auto_scorer *self, const int32_t *items, int32_t count,
                        float *shares) {
    for (int32_t first = 0; first < count; first += BLEND_BATCH) {
        float some[BLEND_BATCH];
        int32_t size = MIN(BLEND_BATCH, count - first);
        blend_items(self, items + first, size, some);
        for (int32_t at = 0; !has_few_items(self) && at < size; at++) {
            some[at] = MIN(some[at], self->rough[items[first + at]]);
        }
        self->shared->source.kernel->exponentiate(some, size, self->log_total);
        memcpy(shares + first, some, (size_t)size * sizeof *some);
    }
}

/* Items are numbered in no telling order, so the best of a stretch of them is among the best of
 * all, and its first is a fair sample. Lists the best ones, then the first. Returns how many best.
 */
static int32_t choose_probes(auto_scorer *self, const float *scores, int32_t count) {
    int64_t stretches = has_few_items(self) ? count : STRETCHES;
    int32_t firsts[STRETCHES];
    int32_t sampled = 0;
    int32_t leaders = 0;
    for (int64_t stretch = 0; stretch < stretches; stretch++) {
        int32_t first = (int32_t)(stretch * count / stretches);
        int32_t size = (int32_t)((stretch + 1) * count / stretches) - first;
        int32_t leader = first + self->shared->source.kernel->find_greatest(scores + first, size);
        if (scores[leader] > -INFINITY) {
            self->probes[leaders++] = leader;
        }
        if (leader != first && scores[first] > -INFINITY) {
            firsts[sampled++] = first;
        }
    }
    memcpy(self->probes + leaders, firsts, (size_t)sampled * sizeof *firsts);
    self->probe_count = leaders + sampled;
    return leaders;
}

/* Puts the rough scores on the line that goes through the leaders' mean and the sample's. */
static void correct_rough(auto_scorer *self, int32_t leaders) {
    float rough[2] = {0};
    float blended[2] = {0};
    for (int32_t at = 0; at < self->probe_count; at++) {
        float count = (float)(at < leaders ? leaders : self->probe_count - leaders);
        rough[at < leaders] += self->rough[self->probes[at]] / count;
        blended[at < leaders] += self->probe_scores[at] / count;
    }
    float slope = (blended[1] - blended[0]) / MAX(rough[1] - rough[0], 1e-3F);
    slope = CLAMP(slope, 0.2F, 1.5F);
    for (int32_t item = 0; item < self->reader.sums.stride; item++) {
        self->rough[item] = blended[1] + slope * (self->rough[item] - rough[1]);
    }
    float squares = 0;
    for (int32_t at = leaders; at < self->probe_count; at++) {
        float error = self->probe_scores[at] - self->rough[self->probes[at]];
        squares += error * error / (float)(self->probe_count - leaders);
    }
    self->leading = blended[1];
    self->typical = MIN(blended[0], blended[1] - 1e-3F);
    self->typical_error = sqrtf(squares);
}

/* A copy of the rough scores in which only the items that scores are shares among count. */
static float *rough_of_unseen(const auto_scorer *self, const profile *user) {
    int32_t trained = count_of(self->shared->source.items->data, THAW_ITEMS);
    sparse_row seen = row_below(user->history, trained);
    memcpy(self->spare, self->rough, (size_t)self->reader.sums.stride * sizeof(float));
    for (int32_t at = 0; seen.count < trained && at < seen.count; at++) {
        self->spare[seen.index[at]] = -INFINITY;
    }
    return self->spare;
}

static float find_log_total(const auto_scorer *self, const profile *user, int32_t trained) {
    const kernels *kernel = self->shared->source.kernel;
    float *scores = rough_of_unseen(self, user);
    float shift = self->probe_scores[kernel->find_greatest(self->probe_scores, self->probe_count)];
    float total = 0;
    for (int32_t at = 0; at < self->probe_count; at++) {
        scores[self->probes[at]] = self->probe_scores[at];
    }
    kernel->exponentiate(scores, trained, shift);
#pragma omp simd reduction(+ : total)
    for (int32_t item = 0; item < trained; item++) {
        total += scores[item];
    }
    return shift + logf(total);
}

/* Turns each rough score into a ceiling that the blend seldom passes. The rough blend is
 * fitted to the leaders, so further down the margin widens to what the sample showed. It is not
 * fitted to the user's own items at all. */
static void raise_to_ceilings(const auto_scorer *self, const profile *user) {
    const float *margins = self->shared->model->rough->margins[user->history.count > 0];
    const float *untrained = dense_row(self->shared->source.item_signals, SIGNAL_UNTRAINED);
    float usual = margins[0];
    float further = margins[1] - margins[0];
    float widest = MAX(SAMPLE_DEVIATIONS * self->typical_error - usual, 0);
    float leading = self->leading;
    float rate = widest / (leading - self->typical);
    float *rough = self->rough;
    for (int32_t item = 0; item < self->reader.sums.stride; item++) {
        float widening = rate * (leading - rough[item]);
        rough[item] += usual + further * untrained[item] + CLAMP(widening, 0, widest);
    }
    for (int32_t at = 0; at < user->history.count; at++) {
        rough[user->history.index[at]] = INFINITY;
    }
    for (int32_t at = 0; at < self->probe_count; at++) {
        rough[self->probes[at]] = INFINITY;
    }
}

/* All that does not depend on the request, so that neither do the scores. */
static void open_user(auto_scorer *self, const profile *user) {
    const auto_extension *shared = self->shared;
    int32_t trained = count_of(shared->source.items->data, THAW_ITEMS);
    read_user(&self->reader, user, false);
    self->network = *shared->model->lists;
    blend_fix_inputs(&self->network, signal_place(&shared->model->fitted, SIGNALS), CONTEXTS,
                     self->reader.context);
    memcpy(self->rough, shared->handicaps, (size_t)self->reader.sums.stride * sizeof(float));
    rough_score(shared->model->rough, &self->reader, self->rough);
    int32_t leaders = choose_probes(self, rough_of_unseen(self, user), trained);
    for (int32_t first = 0; first < self->probe_count; first += BLEND_BATCH) {
        blend_items(self, self->probes + first, MIN(BLEND_BATCH, self->probe_count - first),
                    self->probe_scores + first);
    }
    correct_rough(self, leaders);
    self->log_total = find_log_total(self, user, trained);
    raise_to_ceilings(self, user);
}

void auto_rank(void *scorer, const profile *user, ranking *scores) {
    auto_scorer *self = scorer;
    const catalogue *items = self->shared->source.items;
    open_user(self, user);
    for (int32_t first = 0; first < items->count; first += BLEND_BATCH) {
        int32_t some[BLEND_BATCH];
        for (int32_t at = 0; at < BLEND_BATCH; at++) {
            some[at] = first + at;
        }
        find_shares(self, some, MIN(BLEND_BATCH, items->count - first), scores->score + first);
    }
    mark_bases(items, user, scores->basis);
}

void auto_rank_some(void *scorer, const profile *user, sparse_row items, ranking *scores) {
    auto_scorer *self = scorer;
    const catalogue *all = self->shared->source.items;
    basis of_user = telling_basis(all, user);
    open_user(self, user);
    find_shares(self, items.index, items.count, scores->score);
    for (int32_t at = 0; at < items.count; at++) {
        scores->basis[at] = listed_basis(all, of_user, items.index[at]);
    }
}

static void offer_probes(auto_scorer *self, shortlist *list) {
    const signal_source *source = &self->shared->source;
    source->kernel->exponentiate(self->probe_scores, self->probe_count, self->log_total);
    for (int32_t at = 0; at < self->probe_count; at++) {
        shortlist_offer(list, source->items, (scored){self->probe_scores[at], self->probes[at]});
        self->rough[self->probes[at]] = -INFINITY;
    }
}

static void offer_rest(const auto_scorer *self, shortlist *list) {
    const auto_extension *shared = self->shared;
    int32_t count = shared->source.items->count - 1;
    for (int32_t next = 0; next < count;) {
        int32_t items[BLEND_BATCH];
        float shares[BLEND_BATCH];
        float least = shortlist_bar(list);
        float bar = least > 0 ? logf(least / (float)ROUNDING_ROOM) + self->log_total : -INFINITY;
        /* Never so low as to find the items that are struck out. */
        hopefuls found = {self->rough, MAX(bar, -FLT_MAX), items, BLENDED_AT_ONCE,
                          .is_blocked = list->is_blocked};
        next = shared->source.kernel->find_hopefuls(&found, next, count);
        find_shares(self, items, found.count, shares);
        for (int32_t at = 0; at < found.count; at++) {
            shortlist_offer(list, shared->source.items, (scored){shares[at], items[at]});
        }
    }
}

void auto_shortlist(void *scorer, shortlist *lists, int32_t count) {
    auto_scorer *self = scorer;
    for (shortlist *list = lists; !has_few_items(self) && list < lists + count; list++) {
        open_user(self, &list->user);
        exclude_events(list, self->rough);
        offer_probes(self, list);
        offer_rest(self, list);
        note_bases(list, self->shared->source.items);
    }
}
