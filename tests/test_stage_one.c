/* CSRNet's first stage, on three camps of users who each love one of three kinds of item. */
#include "support/check.h"

#include "base/random.h"
#include "model/csrnet/stage_one.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { CAMPS = 3, USERS = 150, ITEMS = 90, WIDTH = 8, FOLDS = 3 };

typedef struct world {
    dataset data;
    baseline base;
    training job;
    stage_one first;
} world;

typedef struct recipe {
    int users;
    int items;
    bool is_implicit;
    const stage_one_fold *flipped; /* its held-out ratings are turned upside down */
} recipe;

static const stage_one_options options = {WIDTH - 2, 40, 3, 20, 5};

static bool is_held_out(const stage_one_fold *fold, const char *user, const char *item) {
    sparse_row held = row_of(&fold->held_out, names_find(&fold->rest.ids[THAW_USERS], user));
    return row_find(held, names_find(&fold->rest.ids[THAW_ITEMS], item)) >= 0;
}

static void add_ratings(thaw_data *log, recipe plan, int user) {
    random_stream stream = random_open(0, (uint64_t)user);
    number_text id = format_number(user);
    for (int item = 0; item < plan.items; item++) {
        number_text other = format_number(item);
        bool loves = user % CAMPS == item % CAMPS;
        double rating = (loves ? 4 : 1) + (double)random_below(&stream, 2);
        if (plan.flipped && is_held_out(plan.flipped, id.text, other.text)) {
            rating = 6 - rating;
        }
        if ((random_uniform(&stream) < 0.6 || item == user) && (loves || !plan.is_implicit)) {
            thaw_event event = {id.text, other.text, plan.is_implicit ? "view" : "rating", rating};
            assert_ok(thaw_data_add_event(test_context, log, &event));
        }
    }
    assert_ok(thaw_data_add_attribute(test_context, log, THAW_USERS, id.text, "camp",
                                      (const char *[]){"North", "South", "West"}[user % CAMPS]));
}

static world *make_world(arena *memory, recipe plan) {
    thaw_data *log = NULL;
    assert_ok(thaw_data_new(test_context, &log));
    for (int user = 0; user < plan.users; user++) {
        add_ratings(log, plan, user);
    }
    world *made = arena_allocate(test_context, memory, 1, sizeof *made);
    made->job = (training){test_context, memory, &made->data, &made->base};
    made->first.options = options;
    assert_ok(dataset_build(test_context, memory, log, &(thaw_data_options){0}, &made->data));
    thaw_data_free(log);
    assert_ok(baseline_fit(test_context, memory, &made->data, USUAL_DAMPING, &made->base));
    assert_ok(stage_one_fit(&made->job, &made->first));
    return made;
}

static int camp_of(const world *made, thaw_side side, int32_t index) {
    return (int)strtol(name_at(&made->data.ids[side], index), NULL, 10) % CAMPS;
}

static placed_embedding placed(const stage_one *first, thaw_side side, int32_t index) {
    const float *embedding = dense_row(first->embeddings[side], index);
    return (placed_embedding){embedding, stage_one_place(first, side, embedding)};
}

static stage_one_fold *cross_fit(const world *made, int32_t fold) {
    stage_one_fold *fitted = arena_allocate(test_context, made->job.memory, 1, sizeof *fitted);
    assert_ok(stage_one_cross_fit(&made->job, &made->first, (fold_choice){fold, FOLDS}, fitted));
    return fitted;
}

static void test_camps_become_clusters_with_affinities(void **state) {
    for (int is_implicit = 0; is_implicit < 2; is_implicit++) {
        SCRATCH(memory);
        const world *made = make_world(&memory, (recipe){USERS, ITEMS, is_implicit});
        for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
            assert_int_equal(stage_one_clusters(&made->first, side)->clusters, CAMPS);
            for (int32_t index = 1; index < count_of(&made->data, side); index++) {
                assert_int_equal(placed(&made->first, side, index).place.cluster ==
                                     placed(&made->first, side, index - 1).place.cluster,
                                 camp_of(made, side, index) == camp_of(made, side, index - 1));
            }
        }
        for (int32_t index = 0; index < ITEMS; index++) {
            bool loves = camp_of(made, THAW_USERS, index) == camp_of(made, THAW_ITEMS, index);
            pair_affinity pair =
                stage_one_pair(&made->first, placed(&made->first, THAW_USERS, index),
                               placed(&made->first, THAW_ITEMS, index));
            assert_int_equal(pair.score > (is_implicit ? 0.5 : 3), loves);
            assert_int_equal(pair.clusters > 0.5, loves);
            assert_int_equal(pair.cosine > 0.4, loves);
            assert_near(pair.affinity, 0.85, 0.151);
        }
    }
}

static void test_newcomers_join_their_camp_by_attributes_or_by_history(void **state) {
    SCRATCH(memory);
    const world *made = make_world(&memory, (recipe){USERS, ITEMS});
    const stage_one_fold *fold = cross_fit(made, 0);
    embedder *folder = NULL;
    assert_ok(stage_one_begin(test_context, &memory, &fold->extension, &folder));
    for (int trial = 0; trial < 60; trial++) {
        thaw_side side = trial % 3 ? THAW_USERS : THAW_ITEMS;
        profile who = stage_one_fold_profile(fold, side, trial);
        who.index = -1;
        who.history.count = trial % 3 == 1 ? 0 : 12;
        who.features.count = trial % 3 == 1 ? who.features.count : 0;
        float embedding[WIDTH];
        stage_one_embed(folder, side, &who, embedding);
        assert_int_equal(stage_one_place(&fold->refitted, side, embedding).cluster,
                         placed(&made->first, side, trial).place.cluster);
        assert_near(embedding[WIDTH - 1], log1p(who.history.count), 1e-6);
    }
}

static void test_maps_and_descriptors_tell_camps_apart(void **state) {
    SCRATCH(memory);
    const world *made = make_world(&memory, (recipe){USERS, ITEMS});
    uint64_t earlier = 0;
    for (int32_t user = 0; user < USERS; user++) {
        float map[MAP_CHANNELS][ANCHORS][ANCHORS];
        stage_one_map(&made->first, dense_row(made->first.embeddings[THAW_USERS], user),
                      (float *)map);
        float nearest = 0;
        for (int a = 0; a < ANCHORS; a++) {
            int b = (a + user) % ANCHORS;
            assert_near(pow(map[0][a][b], 2), map[1][a][a] * map[2][b][b], 1e-6);
            nearest = MAX(nearest, map[1][a][a]);
        }
        assert_near(nearest, 1, 0.05);
        uint64_t bits = stage_one_descriptor(&made->first, 0,
                                             dense_row(made->first.embeddings[THAW_USERS], user));
        if (user > 0) {
            assert_int_equal(__builtin_popcountll(bits ^ earlier) < 64 / 4,
                             camp_of(made, THAW_USERS, user) ==
                                 camp_of(made, THAW_USERS, user - 1));
        }
        earlier = bits;
    }
}

static double largest_change(const stage_one *a, const stage_one *b, const sparse *pairs) {
    double largest = 0;
    for (int32_t user = 0; user < pairs->rows; user++) {
        for (int64_t at = pairs->start[user]; at < pairs->start[user + 1]; at++) {
            int32_t item = pairs->index[at];
            double change =
                stage_one_pair(a, placed(a, THAW_USERS, user), placed(a, THAW_ITEMS, item)).score -
                stage_one_pair(b, placed(b, THAW_USERS, user), placed(b, THAW_ITEMS, item)).score;
            largest = MAX(largest, fabs(change));
        }
    }
    return largest;
}

static void test_a_held_out_rating_does_not_reach_its_score(void **state) {
    SCRATCH(memory);
    const world *made = make_world(&memory, (recipe){USERS, ITEMS});
    int64_t held_out = 0;
    for (int32_t index = 0; index < FOLDS; index++) {
        const stage_one_fold *fold = cross_fit(made, index);
        const world *other = make_world(&memory, (recipe){USERS, ITEMS, .flipped = fold});
        const stage_one_fold *other_fold = cross_fit(other, index);
        assert_true(largest_change(&made->first, &other->first, &fold->held_out) > 1);
        assert_near(largest_change(&fold->refitted, &other_fold->refitted, &fold->held_out), 0,
                    1e-4);
        held_out += sparse_count(&fold->held_out);
        assert_int_equal(sparse_count(&fold->held_out) + sparse_count(&fold->rest.matrix),
                         sparse_count(&made->data.matrix));
    }
    assert_int_equal(held_out, sparse_count(&made->data.matrix));
}

static void test_tiny_data_has_no_clusters_but_finite_maps(void **state) {
    for (int trial = 0; trial < 6; trial++) {
        SCRATCH(memory);
        const world *made = make_world(&memory, (recipe){1 + trial / 2, 1 + trial / 2, trial % 2});
        for (int32_t index = 0; index < FOLDS; index++) {
            const stage_one *first = &cross_fit(made, index)->refitted;
            placed_embedding user = placed(first, THAW_USERS, 0);
            pair_affinity pair = stage_one_pair(first, user, placed(first, THAW_ITEMS, 0));
            assert_int_equal(user.place.cluster, NOISE);
            assert_true(isfinite(pair.score + pair.cosine) && pair.affinity == 0);
            float map[MAP_FLOATS];
            stage_one_map(first, user.embedding, map);
            for (int at = 0; at < MAP_FLOATS; at++) {
                assert_near(map[at], 0, 1);
            }
        }
    }
}

static thaw_status store_world(store file, void *content) {
    world *made = content;
    return stage_one_store(file, &made->data, &made->first);
}

/* Saving and loading make the same checks. */
static thaw_status reload(world *made, world *loaded, mapping *file) {
    char path[] = "/tmp/thaw-stage-one-XXXXXX";
    close(mkstemp(path));
    *loaded = (world){.data = made->data, .first.options = options};
    thaw_status status = store_save(test_context, path, store_world, made);
    if (status == THAW_OK) {
        status = store_load(test_context, made->job.memory, path, store_world, loaded, file);
    }
    unlink(path);
    return status;
}

static void test_storing_keeps_answers_and_checks_indices(void **state) {
    SCRATCH(memory);
    world *made = make_world(&memory, (recipe){USERS, ITEMS});
    world loaded;
    mapping file = {0};
    assert_ok(reload(made, &loaded, &file));
    assert_ok(stage_one_prepare(&made->job, &loaded.first));
    assert_true(largest_change(&made->first, &loaded.first, &made->data.matrix) == 0);
    float maps[2][MAP_FLOATS];
    stage_one_map(&made->first, made->first.embeddings[THAW_ITEMS].at, maps[0]);
    stage_one_map(&loaded.first, loaded.first.embeddings[THAW_ITEMS].at, maps[1]);
    assert_memory_equal(maps[0], maps[1], sizeof maps[0]);
    mapping_close(&file);
    const cluster_record *record = stage_one_clusters(&made->first, THAW_ITEMS);
    int32_t *indices[] = {record->index,           record->label,        record->nearest,
                          record->tree.parent + 1, record->tree.cluster, record->tree.last_branch};
    for (int at = 0; at < COUNT_OF(indices); at++) {
        *indices[at] += ITEMS + 1;
        assert_int_equal(reload(made, &loaded, &file), THAW_BAD_INPUT);
        mapping_close(&file);
        *indices[at] -= ITEMS + 1;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_camps_become_clusters_with_affinities),
        cmocka_unit_test(test_newcomers_join_their_camp_by_attributes_or_by_history),
        cmocka_unit_test(test_maps_and_descriptors_tell_camps_apart),
        cmocka_unit_test(test_a_held_out_rating_does_not_reach_its_score),
        cmocka_unit_test(test_tiny_data_has_no_clusters_but_finite_maps),
        cmocka_unit_test(test_storing_keeps_answers_and_checks_indices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
