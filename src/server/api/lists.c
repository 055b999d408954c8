/* The routes that ask the model. Each opens a view of the users concerned, beside the catalogue. */
#include "server/api/handlers.h"
#include "server/api/rows.h"
#include "server/store/gather.h"
#include "server/store/moments.h"

#include <math.h>
#include <string.h>

/* Whoever a body describes. No stored user can have this id. */
static const char anonymous[] = "";

typedef enum list_kind { RECOMMENDED, EXPLAINED, QUESTIONS, SIMILAR, AUDIENCE } list_kind;

/* What the library is asked, and the room that it points to. */
typedef struct question {
    thaw_list_request request;
    const char *id;
    const char *conditions[2 * MOST_REPEATS + 1];
    json_t *texts; /* owns the categories' conditions and the ids to leave out */
    const char **except;
} question;

static void release_question(question *made) {
    json_decref(made->texts);
    free((void *)made->except);
}

static bool add_category(request *asked, const char *category, question *made) {
    json_t *text = json_sprintf("%s==%s", asked->work.trained->categories, category);
    NEED(append(&asked->work, made->texts, text));
    made->conditions[made->request.where.count++] = json_string_value(text);
    return true;
}

static bool add_conditions(request *asked, question *made) {
    made->request.where.at = made->conditions;
    for (int at = 0; at < asked->values[QUERY_WHERE].count; at++) {
        made->conditions[made->request.where.count++] = asked->values[QUERY_WHERE].at[at];
    }
    for (int at = 0; at < asked->values[QUERY_CATEGORY].count; at++) {
        NEED(add_category(asked, asked->values[QUERY_CATEGORY].at[at], made));
    }
    const char *category = value_of(asked, PATH_CATEGORY);
    return !category || add_category(asked, category, made);
}

static bool note_item(task *work, const feedback *one, void *texts) {
    return append(work, texts, json_string(one->item));
}

static bool leave_out_items_of(task *work, const char *user, question *made) {
    size_t first = json_array_size(made->texts);
    NEED(visit_feedback(work, (pair){user}, note_item, made->texts));
    made->except = allocate(work, (json_array_size(made->texts) + 1) * sizeof(const char *));
    NEED(made->except);
    made->request.except.at = made->except;
    for (size_t at = first; at < json_array_size(made->texts); at++) {
        made->except[made->request.except.count++] =
            json_string_value(json_array_get(made->texts, at));
    }
    return true;
}

/* The library refuses a kind that it has not met, and this user may lack one that others have. So
 * each that the log knows is made known. */
static bool choose_exclusions(request *asked, question *made, thaw_data *data) {
    const struct parameter_values *kinds = &asked->values[QUERY_EXCLUDE_EVENTS];
    if (kinds->count > 0) {
        made->request.exclude_events = (thaw_strings){
            kinds->at, kinds->count == 1 && strcmp(kinds->at[0], "none") == 0 ? 0 : kinds->count};
    }
    for (int at = 0; at < made->request.exclude_events.count; at++) {
        thaw_kind kind = thaw_kind_of(kinds->at[at]);
        if (query_count(&asked->work, "SELECT 1 FROM kinds WHERE kind = ?1",
                        ARGUMENTS(TEXT(kind.name)))) {
            NEED(succeeds(&asked->work, thaw_data_add_kind(&asked->work.context, data, kind.name)));
        }
    }
    return !asked->work.failure;
}

/* A Profile, or the Feedback of one. */
static bool gather_profile(task *work, json_t *profile, thaw_data *data) {
    const json_t *events = json_is_array(profile) ? profile : json_object_get(profile, "Feedback");
    for (size_t at = 0; at < json_array_size(events); at++) {
        thaw_kind kind;
        feedback one;
        NEED(read_feedback(work, json_array_get(events, at), &kind, &one));
        one.user = anonymous;
        NEED(gather_event(work, &one, data));
    }
    OWNED(json_t) attributes = attributes_of_document(work, THAW_USERS, profile);
    return gather_attributes(work, THAW_USERS, anonymous, attributes, data);
}

static bool gather_users(request *asked, list_kind kind, question *made, thaw_data *data) {
    task *work = &asked->work;
    const char *user = value_of(asked, PATH_USER);
    bool names_users = kind == EXPLAINED || (kind == SIMILAR && user);
    NEED(!asked->input || gather_profile(work, asked->input, data));
    NEED(!(user || kind == AUDIENCE) || gather_user(work, user, data));
    NEED(!names_users || gather_deleted_users(work, data));
    user = value_of(asked, QUERY_USER);
    return (!user || leave_out_items_of(work, user, made)) && choose_exclusions(asked, made, data);
}

static bool open_view(request *asked, const thaw_data *data, thaw_view **view) {
    return succeeds(&asked->work,
                    thaw_view_open_beside(&asked->work.context, asked->now->catalogue, data, view));
}

static bool make_list(request *asked, list_kind kind, thaw_table **list) {
    thaw_context *context = &asked->work.context;
    const char *user = value_of(asked, PATH_USER);
    const char *item = value_of(asked, PATH_ITEM);
    OWNED(thaw_data) data = NULL;
    OWNED(thaw_view) view = NULL;
    __attribute__((cleanup(release_question)))
    question made = {.request = {.ids = {&made.id, 1},
                                 .length = reach_of(asked),
                                 .diversity = asked->values[QUERY_DIVERSITY].number,
                                 .explain = kind == EXPLAINED,
                                 .without_titles = kind == RECOMMENDED || kind == SIMILAR},
                     .id = user   ? user
                           : item ? item
                                  : anonymous,
                     .texts = json_array()};
    if (made.request.diversity > 0 && made.request.length > LONGEST_VARIED_LIST) {
        return FAIL(&asked->work, BAD_REQUEST, "with diversity, offset + n may be at most %d",
                    LONGEST_VARIED_LIST);
    }
    NEED(succeeds(&asked->work, thaw_data_new(context, &data)) && add_conditions(asked, &made));
    NEED(gather_users(asked, kind, &made, data) && open_view(asked, data, &view));
    thaw_side side = item ? THAW_ITEMS : THAW_USERS;
    return succeeds(&asked->work,
                    kind == SIMILAR     ? thaw_similar(context, view, side, &made.request, list)
                    : kind == AUDIENCE  ? thaw_audience(context, view, &made.request, list)
                    : kind == QUESTIONS ? thaw_ask(context, view, &made.request, list)
                                        : thaw_recommend(context, view, &made.request, list));
}

static const field scores[] = {{"", "Id"}, {"score", "Score"}, {NULL}};
static const field entries[] = {{"", "Id"},
                                {"score", "Score"},
                                {"basis", "Basis"},
                                {"newcomer", "Newcomer"},
                                {"title", "Title"},
                                {"reason", "Reason"},
                                {NULL}};

static bool answer_list(request *asked, list_kind kind, const field *fields) {
    OWNED(thaw_table) list = NULL;
    return make_list(asked, kind, &list) && answer_table(asked, list, fields);
}

static bool write_back(request *asked, const char *type, const thaw_table *list) {
    double delay = asked->values[QUERY_WRITE_BACK_DELAY].number;
    double time = time_now() + delay;
    thaw_kind kind;
    NEED(read_kind(&asked->work, type, &kind));
    NEED(!is_rating(kind.name) ||
         FAIL(&asked->work, BAD_REQUEST, "a rating cannot be written back"));
    for (int64_t row = offset_of(asked); row < thaw_table_rows(list); row++) {
        feedback shown = {value_of(asked, PATH_USER),
                          thaw_table_text(list, row, LISTED),
                          kind.name,
                          type,
                          1,
                          time,
                          time,
                          delay > 0 ? time : NAN};
        NEED(store_feedback(&asked->work, shown, false));
    }
    return true;
}

bool recommend(request *asked) {
    OWNED(thaw_table) list = NULL;
    const char *type = value_of(asked, QUERY_WRITE_BACK_TYPE);
    return make_list(asked, RECOMMENDED, &list) && (!type || write_back(asked, type, list)) &&
           answer_table(asked, list, asked->wants_scores ? scores : NULL);
}

bool recommend_to_session(request *asked) {
    return answer_list(asked, RECOMMENDED, scores);
}

bool recommend_with_reasons(request *asked) {
    return answer_list(asked, EXPLAINED, entries);
}

bool ask(request *asked) {
    return answer_list(asked, QUESTIONS, entries);
}

bool list_neighbours(request *asked) {
    return answer_list(asked, SIMILAR, scores);
}

bool list_audience(request *asked) {
    return answer_list(asked, AUDIENCE, entries);
}

/* `ids` has room for the users, then the items. */
static bool predict_pairs(request *asked, const char **ids, thaw_table **ratings) {
    task *work = &asked->work;
    int64_t count = (int64_t)json_array_size(asked->input);
    OWNED(thaw_data) data = NULL;
    OWNED(thaw_view) view = NULL;
    OWNED(json_t) gathered = json_object();
    NEED(ids && succeeds(work, thaw_data_new(&work->context, &data)));
    for (int64_t at = 0; at < count; at++) {
        ids[at] = text_in(json_array_get(asked->input, (size_t)at), "UserId");
        ids[count + at] = text_in(json_array_get(asked->input, (size_t)at), "ItemId");
        NEED(json_object_get(gathered, ids[at]) ||
             (gather_user(work, ids[at], data) && put(work, gathered, ids[at], json_null())));
    }
    return open_view(asked, data, &view) &&
           succeeds(work, thaw_predict(&work->context, view, (thaw_strings){ids, count},
                                       (thaw_strings){ids + count, count}, ratings));
}

bool predict(request *asked) {
    static const field fields[] = {
        {"user", "UserId"}, {"item", "ItemId"}, {"rating", "Rating"},     {"low", "Low"},
        {"high", "High"},   {"basis", "Basis"}, {"newcomer", "Newcomer"}, {NULL}};
    OWNED(thaw_table) ratings = NULL;
    const char **ids =
        allocate(&asked->work, (2 * json_array_size(asked->input) + 1) * sizeof(const char *));
    bool is_done = predict_pairs(asked, ids, &ratings);
    free((void *)ids);
    return is_done && answer_table(asked, ratings, fields);
}
