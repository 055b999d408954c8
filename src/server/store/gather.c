#include "server/store/gather.h"

#include <math.h>
#include <string.h>

static bool add_id(task *work, const entity *one, int marks, thaw_data *data) {
    return succeeds(work, thaw_data_add_id(&work->context, data, one->side, one->id, marks));
}

bool gather_attributes(task *work, thaw_side side, const char *id, json_t *attributes,
                       thaw_data *data) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(attributes, name, value) {
        NEED(succeeds(work, thaw_data_add_attribute(&work->context, data, side, id, name,
                                                    json_string_value(value))));
    }
    return !work->failure;
}

static bool add_attributes(task *work, const entity *one, thaw_data *data) {
    OWNED(json_t) attributes = entity_attributes(work, one);
    return add_id(work, one, THAW_OWN_ATTRIBUTES, data) &&
           gather_attributes(work, one->side, one->id, attributes, data);
}

bool gather_event(task *work, const feedback *one, void *data) {
    thaw_event event = {one->user,     one->item, one->kind, one->value, !isnan(one->last_time),
                        one->last_time};
    return !counts_now(one) || succeeds(work, thaw_data_add_event(&work->context, data, &event));
}

static bool add_recent_event(task *work, const feedback *one, void *data) {
    return one->position <= work->trained->absorbed || gather_event(work, one, data);
}

static bool has_recent_deletion(task *work, const char *user) {
    return query_count(work,
                       "SELECT 1 FROM feedback WHERE user = ?1 AND value IS NULL AND position > ?2",
                       ARGUMENTS(TEXT(user), NUMBER(work->trained->absorbed)));
}

static bool add_user(task *work, const entity *user, void *data) {
    if (user->is_deleted) {
        return !knows(work->trained, THAW_USERS, user->id) ||
               add_id(work, user, THAW_HIDDEN | THAW_OWN_ATTRIBUTES | THAW_OWN_EVENTS, data);
    }
    if (user->position <= work->trained->absorbed && !user->was_deleted) {
        return true;
    }
    /* A stripped model cannot give a user's attributes back, so a mere Comment leaves them be. */
    bool has_labels = user->was_deleted || (user->document && strstr(user->document, "\"Labels\""));
    NEED(!has_labels || add_attributes(work, user, data));
    if (user->was_deleted || has_recent_deletion(work, user->id)) {
        return add_id(work, user, THAW_OWN_EVENTS, data) &&
               visit_feedback(work, (pair){user->id}, gather_event, data);
    }
    return visit_logged_feedback(work, (pair){user->id}, add_recent_event, data);
}

bool gather_user(task *work, const char *id, thaw_data *data) {
    return visit_logged_entities(work, THAW_USERS, id, add_user, data);
}

bool gather_deleted_users(task *work, thaw_data *data) {
    OWNED(sqlite3_stmt)
    rows = query(work,
                 "SELECT id FROM entities INDEXED BY entities_deleted "
                 "WHERE side = 0 AND was_deleted AND position > ?1",
                 ARGUMENTS(NUMBER(work->trained->absorbed)));
    while (next_row(work, rows)) {
        entity user = {THAW_USERS, text_at_column(rows, 0)};
        NEED(!knows(work->trained, THAW_USERS, user.id) || add_id(work, &user, THAW_HIDDEN, data));
    }
    return !work->failure;
}

static bool add_item(task *work, const entity *item, void *data) {
    int64_t users = thaw_model_partners(work->trained->model, THAW_ITEMS, item->id);
    if (item->is_deleted) {
        return users < 0 || add_id(work, item, THAW_HIDDEN, data);
    }
    if (item->is_hidden || users < 0) {
        NEED(add_id(work, item, item->is_hidden ? THAW_HIDDEN : 0, data));
    }
    if (has_own_attributes(item) && item->position > work->trained->absorbed) {
        NEED(add_attributes(work, item, data));
    }
    return users > 0 || visit_logged_feedback(work, (pair){.item = item->id}, gather_event, data);
}

bool gather_catalogue(task *work, thaw_data *data) {
    /* So that a category can be asked for even while no item has one. */
    return succeeds(work, thaw_data_add_attribute_name(&work->context, data, THAW_ITEMS,
                                                       work->trained->categories)) &&
           visit_logged_entities(work, THAW_ITEMS, NULL, add_item, data);
}

static bool add_whole(task *work, const entity *one, void *data) {
    thaw_context *context = &work->context;
    if (context->progress && !context->progress(context->host, "Gathering", 0, 0)) {
        return FAIL(work, STOPPING, "cancelled");
    }
    return add_attributes(work, one, data) &&
           (one->side == THAW_ITEMS || visit_feedback(work, (pair){one->id}, gather_event, data));
}

bool gather_everything(task *work, thaw_data *data) {
    STEADY_LOG(work);
    return visit_entities(work, THAW_USERS, "", add_whole, data) &&
           visit_entities(work, THAW_ITEMS, "", add_whole, data);
}

static bool compare_feedback(task *work, const feedback *one, void *shared) {
    int64_t *absorbed = shared;
    if (one->position <= *absorbed && !is_absorbed(work, one)) {
        *absorbed = one->position - 1;
    }
    return true;
}

static bool has_same_attributes(task *work, const entity *one) {
    OWNED(json_t) own = entity_attributes(work, one);
    OWNED(json_t) trained = trained_attributes(work, one->side, one->id);
    return json_equal(own, trained);
}

static bool compare_entity(task *work, const entity *one, void *shared) {
    int64_t *absorbed = shared;
    bool agrees = knows(work->trained, one->side, one->id) != one->is_deleted &&
                  (!has_own_attributes(one) || has_same_attributes(work, one));
    if (!agrees && one->position <= *absorbed) {
        *absorbed = one->position - 1;
    }
    return one->side == THAW_ITEMS ||
           visit_logged_feedback(work, (pair){one->id}, compare_feedback, absorbed);
}

int64_t measure_absorbed(task *work) {
    STEADY_LOG(work);
    int64_t absorbed = log_position(work);
    visit_logged_entities(work, THAW_USERS, NULL, compare_entity, &absorbed);
    visit_logged_entities(work, THAW_ITEMS, NULL, compare_entity, &absorbed);
    return absorbed;
}
