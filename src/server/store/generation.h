/* One model as the server holds it. It never changes, and lives while anyone uses it. */
#pragma once

#include "server/store/folder.h"

#include <stdatomic.h>

typedef struct generation {
    atomic_int holders;
    model_file file;
    double saved; /* Unix seconds */
    thaw_model *model;
    thaw_table *facts;      /* from thaw_model_describe */
    thaw_table *ids[2];     /* by thaw_side, in order */
    const char *categories; /* the item attribute that stands for Gorse's categories */
    double low;             /* the scale; NaN unless the model is one of ratings */
    double high;
    /* The model holds every write up to this position of the log, so queries can skip those. */
    int64_t absorbed;
} generation;

/* The caller holds it, even after a failure. `absorbed` is left at 0. */
bool generation_open(task *work, const model_file *file, generation **opened);

/* Lets go of it. Accepts NULL. */
void release_generation(generation **held);

/* One of the model's facts, or "". */
const char *fact_of(const generation *trained, const char *key);

/* The model's spelling of an attribute's name, whatever its case; otherwise the name itself. */
const char *attribute_name(const generation *trained, thaw_side side, const char *name);

static inline bool knows(const generation *trained, thaw_side side, const char *id) {
    return thaw_model_partners(trained->model, side, id) >= 0;
}
