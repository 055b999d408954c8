#include "server/store/generation.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static const char *find_categories(const thaw_table *facts) {
    static const char *const usual[] = {"categories", "category", "genres", "genre", NULL};
    static const char prefix[] = "item attribute ";
    for (const char *const *name = usual; *name; name++) {
        for (int64_t row = 0; row < thaw_table_rows(facts); row++) {
            const char *key = thaw_table_text(facts, row, 0);
            if (strncmp(key, prefix, strlen(prefix)) == 0 &&
                strcasecmp(key + strlen(prefix), *name) == 0) {
                return key + strlen(prefix);
            }
        }
    }
    return usual[0];
}

bool generation_open(task *work, const model_file *file, generation **opened) {
    thaw_context *context = &work->context;
    generation *made = *opened = calloc(1, sizeof *made);
    NEED(allocated(work, made));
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
    made->categories = find_categories(made->facts);
    return true;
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
