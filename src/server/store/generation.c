#include "server/store/generation.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

const char *attribute_name(const generation *trained, thaw_side side, const char *name) {
    const char *prefix = side == THAW_USERS ? "user attribute " : "item attribute ";
    for (int64_t row = 0; row < thaw_table_rows(trained->facts); row++) {
        const char *key = thaw_table_text(trained->facts, row, 0);
        if (strncmp(key, prefix, strlen(prefix)) == 0 &&
            strcasecmp(key + strlen(prefix), name) == 0) {
            return key + strlen(prefix);
        }
    }
    return name;
}

/* Of the usual names, the one that most items have, so that a stray label cannot take over. */
static bool find_categories(task *work, generation *made) {
    enum { USUAL = 4, SAMPLED = 1000 };
    static const char *const usual[USUAL] = {"categories", "category", "genres", "genre"};
    int64_t counts[USUAL] = {0};
    int64_t items = thaw_table_rows(made->ids[THAW_ITEMS]);
    for (int64_t item = 0; item < items; item += 1 + items / SAMPLED) {
        OWNED(thaw_table) own = NULL;
        const char *id = thaw_table_text(made->ids[THAW_ITEMS], item, 0);
        NEED(succeeds(work,
                      thaw_model_attributes(&work->context, made->model, THAW_ITEMS, id, &own)));
        for (int64_t row = 0; row < thaw_table_rows(own); row++) {
            for (int at = 0; at < USUAL; at++) {
                counts[at] += strcasecmp(thaw_table_text(own, row, 0), usual[at]) == 0;
            }
        }
    }
    int most = 0;
    for (int at = 1; at < USUAL; at++) {
        most = counts[at] > counts[most] ? at : most;
    }
    made->categories = attribute_name(made, THAW_ITEMS, usual[most]);
    return true;
}

/* The fact reads "from 1 to 5". */
static void find_scale(generation *made) {
    const char *scale = fact_of(made, "scale");
    bool has_one = strcmp(fact_of(made, "feedback"), "ratings") == 0 && *scale;
    made->low = has_one ? strtod(strchr(scale, ' '), NULL) : NAN;
    made->high = has_one ? strtod(strrchr(scale, ' '), NULL) : NAN;
}

bool generation_open(task *work, const model_file *file, generation **opened) {
    thaw_context *context = &work->context;
    generation *made = *opened = allocate(work, sizeof *made);
    NEED(made);
    struct stat facts = {0};
    stat(file->path, &facts);
    made->holders = 1;
    made->file = *file;
    made->saved = (double)facts.st_mtim.tv_sec + (double)facts.st_mtim.tv_nsec / 1e9;
    NEED(succeeds(work, thaw_model_load(context, file->path, &made->model)));
    NEED(succeeds(work, thaw_model_describe(context, made->model, &made->facts)));
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        NEED(succeeds(work, thaw_model_sorted_ids(context, made->model, side, &made->ids[side])));
    }
    find_scale(made);
    return find_categories(work, made);
}

void release_generation(generation **held) {
    generation *trained = *held;
    if (trained && --trained->holders == 0) {
        thaw_table_free(trained->facts);
        thaw_table_free(trained->ids[THAW_USERS]);
        thaw_table_free(trained->ids[THAW_ITEMS]);
        thaw_model_free(trained->model);
        free(trained);
    }
}

const char *fact_of(const generation *trained, const char *key) {
    for (int64_t row = 0; row < thaw_table_rows(trained->facts); row++) {
        if (strcmp(thaw_table_text(trained->facts, row, 0), key) == 0) {
            return thaw_table_text(trained->facts, row, 1);
        }
    }
    return "";
}
