#include "query/clusters.h"

#include "data/table.h"

#include <inttypes.h>
#include <math.h>

enum { TYPICAL_MEMBERS = 3 };

typedef struct tally {
    int32_t size;
    int32_t joined;
    best typical;
    scored room[TYPICAL_MEMBERS];
} tally;

static thaw_status require_clusters(thaw_context *context, const thaw_model *model) {
    if (model->kind->clusters) {
        return THAW_OK;
    }
    return FAIL(context, THAW_BAD_INPUT,
                "the model '%s' has no clusters; train the model 'csrnet' to get them",
                model->kind->name);
}

const char *title_or_id(const dataset *data, thaw_side side, int32_t index) {
    const attribute_rows *attributes = &data->attributes[side];
    int32_t column = find_title_column(&attributes->columns);
    const char *title =
        column < 0 ? "" : attribute_value((attribute_row){{attributes}, {index}}, column);
    return *title ? title : name_at(&data->ids[side], index);
}

/* Returns how many points are noise. */
static int32_t count_members(const cluster_record *record, tally *tallies) {
    int32_t noise = 0;
    for (int32_t cluster = 0; cluster < record->clusters; cluster++) {
        tallies[cluster].typical = (best){tallies[cluster].room, 0, TYPICAL_MEMBERS};
    }
    for (int32_t point = 0; point < record->points; point++) {
        if (record->label[point] != NOISE) {
            tally *own = &tallies[record->label[point]];
            own->size++;
            best_offer(&own->typical, (scored){record->typicality[point], record->index[point]});
            continue;
        }
        noise++;
        if (record->nearest[point] != NOISE) {
            tallies[record->nearest[point]].joined++;
        }
    }
    return noise;
}

static thaw_status add_side(thaw_context *context, const thaw_model *model, thaw_side side,
                            thaw_table *table) {
    SCRATCH(scratch);
    const cluster_record *record = model->kind->clusters(model->state, side);
    tally *tallies = NULL;
    ALLOCATE(context, &scratch, tallies, record->clusters);
    double noise = (double)count_members(record, tallies) / record->points;
    for (int32_t cluster = 0; cluster < record->clusters; cluster++) {
        tally *own = &tallies[cluster];
        char *typical = "";
        best_sort(&own->typical);
        for (int32_t at = 0; at < own->typical.count; at++) {
            TRY(arena_print(context, &scratch, &typical, "%s%s%s", typical, at ? "; " : "",
                            title_or_id(&model->data, side, own->room[at].index)));
        }
        char *descriptor = NULL;
        TRY(arena_print(context, &scratch, &descriptor, "0x%016" PRIx64,
                        record->descriptors[cluster]));
        const cell row[] = {{side_name(side)},
                            {.number = cluster + 1},
                            {.number = own->size},
                            {.number = own->joined},
                            {.number = record->clusters > 1 ? record->silhouette : NAN},
                            {.number = noise},
                            {text_at(&record->aspects, cluster)},
                            {typical},
                            {descriptor}};
        TRY(table_add_row(context, table, row));
    }
    return THAW_OK;
}

thaw_status tabulate_clusters(thaw_context *context, arena *memory, const thaw_model *model,
                              thaw_table **table) {
    static const heading headings[] = {{"side"},
                                       {"cluster", THAW_INTEGER},
                                       {"size", THAW_INTEGER},
                                       {"joined", THAW_INTEGER},
                                       {"silhouette", THAW_REAL},
                                       {"noise", THAW_REAL},
                                       {"aspects"},
                                       {"typical"},
                                       {"descriptor"}};
    TRY(require_clusters(context, model));
    TRY(table_begin(context, memory, headings, COUNT_OF(headings), table));
    TRY(add_side(context, model, THAW_USERS, *table));
    return add_side(context, model, THAW_ITEMS, *table);
}

thaw_status thaw_clusters(thaw_context *context, const thaw_model *model, thaw_table **clusters) {
    SCRATCH(memory);
    thaw_table *table = NULL;
    *clusters = NULL;
    TRY(tabulate_clusters(context, &memory, model, &table));
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        const cluster_record *record = model->kind->clusters(model->state, side);
        if (record->clusters == 0) {
            notify(context,
                   "there are no clusters among %d %s%s; a smaller min_cluster_size may find some",
                   record->points, side_name(side), record->points == 1 ? "" : "s");
        }
    }
    *clusters = table_finish(table);
    return THAW_OK;
}
