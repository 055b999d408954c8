/* The clusters' report. */
#include "query/clusters.h"

#include "base/sort.h"
#include "data/table.h"
#include "eval/report/page.h"

/* Defined by cmake/report.cmake. */
extern const char clusters_body[], clusters_script[];

enum { MOST_DRAWN_POINTS = 5000, MOST_TREE_STEPS = 2000 };

typedef struct drawing {
    thaw_context *context;
    const dataset *data;
    thaw_side side;
    const cluster_record *record;
} drawing;

static thaw_status add_branches(const drawing *job, thaw_table *table) {
    const condensed_tree *tree = &job->record->tree;
    for (int32_t branch = 0; branch < tree->branches; branch++) {
        const cell row[] = {{side_name(job->side)},
                            {.number = tree->parent[branch]},
                            {.number = tree->size[branch]},
                            {.number = tree->birth[branch]},
                            {.number = tree->cluster[branch] + 1}};
        TRY(table_add_row(job->context, table, row));
    }
    return THAW_OK;
}

static thaw_status add_step(const drawing *job, thaw_table *table, int32_t branch, double lambda,
                            int32_t size) {
    const cell row[] = {
        {side_name(job->side)}, {.number = branch}, {.number = lambda}, {.number = size}};
    return table_add_row(job->context, table, row);
}

/* Each branch's size as lambda rises, in steps no finer than could be seen, down to 0. */
static thaw_status add_steps(const drawing *job, thaw_table *table) {
    SCRATCH(scratch);
    const condensed_tree *tree = &job->record->tree;
    int32_t points = job->record->points;
    int32_t step = (int32_t)divide_up(points, MOST_TREE_STEPS);
    keyed *order = NULL;
    int32_t *gone = NULL;
    ALLOCATE(job->context, &scratch, order, 2 * (int64_t)points);
    ALLOCATE(job->context, &scratch, gone, tree->branches);
    for (int32_t point = 0; point < points; point++) {
        order[point] = (keyed){key_of_number(tree->lambda[point]), point};
    }
    sort_keyed(order, order + points, points);
    for (int32_t at = 0; at < points; at++) {
        int32_t branch = tree->last_branch[order[at].index];
        int32_t size = tree->size[branch] - ++gone[branch];
        if (gone[branch] % step == 0 || size == 0) {
            TRY(add_step(job, table, branch, tree->lambda[order[at].index], size));
        }
    }
    for (int32_t branch = 1; branch < tree->branches; branch += 2) {
        TRY(add_step(job, table, tree->parent[branch], tree->birth[branch], 0));
    }
    return THAW_OK;
}

/* Points are in the order of their ids' hashes, so the first ones are a random sample. */
static thaw_status add_points(const drawing *job, thaw_table *table) {
    const cluster_record *record = job->record;
    for (int64_t point = 0; point < MIN(record->points, MOST_DRAWN_POINTS); point++) {
        const cell row[] = {{side_name(job->side)},
                            {title_or_id(job->data, job->side, record->index[point])},
                            {.number = record->label[point] + 1},
                            {.number = record->plane[2 * point]},
                            {.number = record->plane[2 * point + 1]}};
        TRY(table_add_row(job->context, table, row));
    }
    return THAW_OK;
}

static const struct {
    const char *name;
    thaw_status (*add)(const drawing *job, thaw_table *table);
    int columns;
    heading headings[5];
} drawn_tables[] = {
    {"branches",
     add_branches,
     5,
     {{"side"},
      {"parent", THAW_INTEGER},
      {"size", THAW_INTEGER},
      {"birth", THAW_REAL},
      {"cluster", THAW_INTEGER}}},
    {"steps",
     add_steps,
     4,
     {{"side"}, {"branch", THAW_INTEGER}, {"lambda", THAW_REAL}, {"size", THAW_INTEGER}}},
    {"points",
     add_points,
     5,
     {{"side"}, {"name"}, {"cluster", THAW_INTEGER}, {"x", THAW_REAL}, {"y", THAW_REAL}}},
};

thaw_status thaw_clusters_report_save(thaw_context *context, const thaw_model *model,
                                      const char *title, const char *path) {
    SCRATCH(memory);
    page report = {clusters_body, clusters_script, {{"words"}, {"clusters"}}};
    TRY(page_words(context, &memory, title, &report.tables[0].table));
    TRY(tabulate_clusters(context, &memory, model, &report.tables[1].table));
    for (int at = 0; at < COUNT_OF(drawn_tables); at++) {
        struct page_table *made = &report.tables[at + 2];
        made->name = drawn_tables[at].name;
        TRY(table_begin(context, &memory, drawn_tables[at].headings, drawn_tables[at].columns,
                        &made->table));
        for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
            drawing job = {context, &model->data, side, model->kind->clusters(model->state, side)};
            TRY(drawn_tables[at].add(&job, made->table));
        }
    }
    return page_save(context, &report, path);
}
