#include "model/auto/content.h"

/* A feature that more than one item in this many has is quicker as a dense row. */
enum { COMMON = 12 };

int32_t content_signals(const dataset *data) {
    const encoder *code = &data->encoders[THAW_ITEMS];
    int32_t count = 0;
    for (int32_t column = 0; column < code->columns; column++) {
        count += code->first[column + 1] > code->first[column];
    }
    return MIN(count, MOST_CONTENT_SIGNALS);
}

/* In a large vocabulary, sharing a rare token says far more than sharing a common one. */
static void describe_features(const encoder *code, const content_index *index) {
    uint8_t signal = 0;
    for (int32_t column = 0; column < code->columns; column++) {
        for (int32_t at = code->first[column]; at < code->first[column + 1]; at++) {
            index->signal_of[at] = signal;
            index->emphasis[at] =
                has_large_vocabulary(code, column) ? (float)(code->scale[at] * code->scale[at]) : 0;
        }
        signal +=
            code->first[column + 1] > code->first[column] && signal + 1 < MOST_CONTENT_SIGNALS;
    }
}

/* An item full of common tokens resembles everything a little. Its tokens are damped by its
 * likeness to the mean item, and raised a little for their number. */
static void find_dampings(const content_index *index, const float *means, sparse_row own,
                          float *dampings) {
    float counts[MOST_CONTENT_SIGNALS] = {0};
    float likenesses[MOST_CONTENT_SIGNALS] = {0};
    uint32_t emphasised = 0; /* a bit for each signal that needs a damping */
    for (int32_t at = 0; at < own.count; at++) {
        int32_t feature = own.index[at];
        emphasised |= (uint32_t)(index->emphasis[feature] > 0) << index->signal_of[feature];
        counts[index->signal_of[feature]]++;
        likenesses[index->signal_of[feature]] +=
            index->emphasis[feature] * means[feature] * (float)value_at(own, at);
    }
    for (; emphasised; emphasised &= emphasised - 1) {
        int signal = __builtin_ctz(emphasised);
        dampings[signal] = sqrtf(sqrtf(counts[signal] + 1) / (likenesses[signal] + 1e-3F));
    }
}

static thaw_status arrange(thaw_context *context, arena *memory, content_index *index) {
    SCRATCH(scratch);
    const sparse *trained = &index->items->data->features[THAW_ITEMS];
    triplets rare = {0};
    float *means = NULL;
    ALLOCATE(context, &scratch, means, trained->columns);
    for (int32_t item = 0; item < trained->rows; item++) {
        add_sparse_row(row_of(trained, item), 1 / (float)trained->rows, means);
    }
    for (int32_t item = 0; item < index->items->count; item++) {
        sparse_row own = index->features[item];
        float dampings[MOST_CONTENT_SIGNALS] = {0};
        find_dampings(index, means, own, dampings);
        for (int32_t at = 0; at < own.count; at++) {
            int32_t feature = own.index[at];
            float emphasis = index->emphasis[feature];
            double value = value_at(own, at) *
                           (emphasis > 0 ? emphasis * dampings[index->signal_of[feature]] : 1);
            if (index->common_row[feature] >= 0) {
                dense_row(index->common, index->common_row[feature])[item] = (float)value;
            } else {
                TRY(triplets_add(context, &scratch, &rare, (struct triplet){feature, item, value}));
            }
        }
    }
    return sparse_from_triplets(context, memory, &rare, &index->rare);
}

thaw_status content_open(thaw_context *context, arena *memory, const catalogue *items,
                         content_index *index) {
    const sparse *trained = &items->data->features[THAW_ITEMS];
    *index = (content_index){.items = items, .rare = {trained->columns, items->count}};
    TRY(kernels_choose(context, &index->kernel));
    ALLOCATE(context, memory, index->features, items->count);
    ALLOCATE(context, memory, index->signal_of, trained->columns);
    ALLOCATE(context, memory, index->common_row, trained->columns);
    ALLOCATE(context, memory, index->emphasis, trained->columns);
    describe_features(&items->data->encoders[THAW_ITEMS], index);
    for (int32_t item = 0; item < items->count; item++) {
        index->features[item] = features_of(items, item);
    }
    for (int64_t at = 0; at < sparse_count(trained); at++) {
        index->common_row[trained->index[at]]++;
    }
    int32_t common = 0;
    for (int32_t at = 0; at < trained->columns; at++) {
        index->common_row[at] = index->common_row[at] > trained->rows / COMMON ? common++ : -1;
    }
    TRY(dense_allocate(context, memory, common, items->count, &index->common));
    return arrange(context, memory, index);
}

thaw_status content_begin(thaw_context *context, arena *memory, const content_index *index,
                          content_scorer *self) {
    *self = (content_scorer){.index = index};
    ALLOCATE(context, memory, self->taste, index->rare.rows);
    ALLOCATE(context, memory, self->is_used, index->rare.rows);
    RESERVE(context, memory, self->used, index->rare.rows + 1);
    RESERVE(context, memory, self->rows, index->common.rows);
    RESERVE(context, memory, self->weights, index->common.rows);
    return THAW_OK;
}

/* Fills `taste`, and lists the features that it touched in `used`. Returns how many. */
static int32_t gather_taste(const content_scorer *self, weighted_rows items) {
    const sparse_row *features = self->index->features;
    int32_t used = 0;
    for (int32_t next = 0; next < items.count; next++) {
        sparse_row own = features[items.index[next]];
        prefetch_row(features[items.index[MIN(next + 2, items.count - 1)]]);
        add_sparse_row(own, items.weight[next], self->taste);
        for (int32_t at = 0; at < own.count; at++) {
            self->used[used] = own.index[at];
            used += !self->is_used[own.index[at]];
            self->is_used[own.index[at]] = true;
        }
    }
    return used;
}

void content_score(const content_scorer *self, weighted_rows items, dense signals) {
    const content_index *index = self->index;
    int32_t used = gather_taste(self, items);
    int32_t common = 0; /* these move to the front of `used` */
    for (int32_t next = 0; next < used; next++) {
        int32_t feature = self->used[next];
        prefetch_row(row_of(&index->rare, self->used[MIN(next + 4, used - 1)]));
        self->is_used[feature] = false;
        if (index->common_row[feature] >= 0) {
            self->used[common++] = feature;
            continue;
        }
        add_sparse_row(row_of(&index->rare, feature), self->taste[feature],
                       dense_row(signals, index->signal_of[feature]));
        self->taste[feature] = 0;
    }
    for (int32_t signal = 0; signal < signals.rows; signal++) {
        int32_t count = 0;
        for (const int32_t *feature = self->used; feature < self->used + common; feature++) {
            if (index->signal_of[*feature] == signal) {
                self->rows[count] = index->common_row[*feature];
                self->weights[count++] = self->taste[*feature];
                self->taste[*feature] = 0;
            }
        }
        index->kernel->add_rows(index->common, (weighted_rows){count, self->rows, self->weights},
                                dense_row(signals, signal));
    }
}
