#include "model/kind.h"

thaw_status catalogue_open(const training *job, const profile *fresh, int32_t fresh_count,
                           catalogue *items) {
    baseline *base = NULL;
    ALLOCATE(job->context, job->memory, base, 1);
    *items = (catalogue){.data = job->data,
                         .count = fresh[fresh_count - 1].index + 1,
                         .fresh_count = fresh_count,
                         .fresh = fresh,
                         .base = base};
    TRY(baseline_extend(job->context, job->memory, job->base, items, base));
    for (int32_t item = 0; item < items->count; item++) {
        if (base->raters[item] == 0) {
            RESERVE(job->context, job->memory, items->idle, items->idle_count + 1);
            items->idle[items->idle_count++] =
                (struct idle_item){item, features_of(items, item).count > 0};
        }
    }
    return THAW_OK;
}
