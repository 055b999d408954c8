#include "model/clusters.h"

#include "io/store_data.h"

static bool all_within(const int32_t *values, int32_t count, int32_t least, int32_t end) {
    bool is_within = true;
    for (int32_t at = 0; at < count; at++) {
        is_within &= values[at] >= least && values[at] < end;
    }
    return is_within;
}

/* Siblings are neighbours, and follow their parent. */
static bool is_ordered(const condensed_tree *tree) {
    bool holds = tree->branches % 2 == 1 && tree->parent[0] == -1;
    for (int32_t branch = 1; holds && branch < tree->branches; branch += 2) {
        int32_t parent = tree->parent[branch];
        holds = parent >= 0 && parent < branch && parent == tree->parent[branch + 1];
    }
    return holds;
}

static thaw_status store_tree(store file, cluster_record *record) {
    condensed_tree *tree = &record->tree;
    TRY(store_count(file, "branches", &tree->branches, record->points + 1));
    STORE(file, "parent", tree->parent, tree->branches);
    STORE(file, "size", tree->size, tree->branches);
    STORE(file, "birth", tree->birth, tree->branches);
    STORE(file, "cluster", tree->cluster, tree->branches);
    STORE(file, "last_branch", tree->last_branch, record->points);
    STORE(file, "lambda", tree->lambda, record->points);
    TRY(store_require(file, "parent", is_ordered(tree)));
    TRY(store_require(file, "size", all_within(tree->size, tree->branches, 0, record->points + 1)));
    TRY(store_require(file, "cluster",
                      all_within(tree->cluster, tree->branches, NOISE, record->clusters)));
    return store_require(file, "last_branch",
                         all_within(tree->last_branch, record->points, 0, tree->branches));
}

thaw_status cluster_record_store(store file, int32_t count, cluster_record *record) {
    TRY(store_count(file, "points", &record->points, count));
    TRY(store_count(file, "clusters", &record->clusters, record->points));
    TRY(store_real(file, "silhouette", &record->silhouette));
    TRY(store_texts(store_part(file, "aspects"), &record->aspects));
    TRY(store_require(file, "aspects", record->aspects.count == record->clusters));
    int32_t points = record->points;
    STORE(file, "index", record->index, points);
    STORE(file, "label", record->label, points);
    STORE(file, "nearest", record->nearest, points);
    STORE(file, "typicality", record->typicality, points);
    STORE(file, "plane", record->plane, 2 * (int64_t)points);
    TRY(store_require(file, "index", all_within(record->index, points, 0, count)));
    TRY(store_require(file, "label", all_within(record->label, points, NOISE, record->clusters)));
    TRY(store_require(file, "nearest",
                      all_within(record->nearest, points, NOISE, record->clusters)));
    return store_tree(store_part(file, "tree"), record);
}
