/* What to ask a newcomer to rate.
 *
 * Among the items that the user is likeliest to know, each question is the one whose answers in the
 * training data explain most of the variance that is left in the answers on the rest: a greedy
 * choice of columns. Items that everyone treats alike, or that repeat a question, explain little.
 */
#include "kernel/blas/dense.h"
#include "query/lists.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { POOL = 400, MOST_USERS = 10000, USERS_AT_ONCE = 500 };

typedef struct questioner {
    const thaw_view *view;
    void *scorer;
    int32_t *column_of; /* for each item: its place in the pool + 1, or 0 */
    dense answers;      /* some users x the pool */
    dense covariance;
    float *sums;
    list_entry *chosen;
} questioner;

static thaw_status begin(const list_source *source, thaw_context *context, arena *memory,
                         void **scorer) {
    questioner *self = NULL;
    ALLOCATE(context, memory, self, 1);
    self->view = source->view;
    *scorer = self;
    ALLOCATE(context, memory, self->column_of, view_count(source->view, THAW_ITEMS));
    ALLOCATE(context, memory, self->sums, POOL);
    ALLOCATE(context, memory, self->chosen, POOL);
    TRY(dense_allocate(context, memory, USERS_AT_ONCE, POOL, &self->answers));
    TRY(dense_allocate(context, memory, POOL, POOL, &self->covariance));
    return view_scorer(context, memory, source->view, &self->scorer);
}

static void score(const list_source *source, void *scorer, const profile *user, ranking *scores) {
    view_rank(source->view, ((questioner *)scorer)->scorer, user, scores);
}

/* Each user's answers are scaled to equal length, or the most active would decide everything. */
static void write_answers(const questioner *self, int32_t user, float *answers) {
    const dataset *data = self->view->data;
    sparse_row history = row_of(&data->matrix, user);
    memset(answers, 0, POOL * sizeof *answers);
    for (int32_t at = 0; at < history.count; at++) {
        int32_t column = self->column_of[history.index[at]] - 1;
        if (column >= 0) {
            answers[column] = (float)((preference_of(&data->meaning, value_at(history, at))) /
                                      sqrt(history.count));
            self->sums[column] += answers[column];
        }
    }
}

static void measure_covariance(const questioner *self) {
    int32_t users = MIN(count_of(self->view->data, THAW_USERS), MOST_USERS);
    memset(self->sums, 0, POOL * sizeof *self->sums);
    for (int32_t first = 0; first < users; first += USERS_AT_ONCE) {
        dense some = dense_rows(self->answers, 0, MIN(USERS_AT_ONCE, users - first));
        for (int32_t row = 0; row < some.rows; row++) {
            write_answers(self, first + row, dense_row(some, row));
        }
        dense_multiply(
            &(thaw_context){.threads = 1},
            (product){.a = some, .transpose_a = true, .b = some, .keep = first > 0 ? 1.0F : 0.0F},
            self->covariance);
    }
    for (int32_t row = 0; row < POOL; row++) {
        for (int32_t column = 0; column < POOL; column++) {
            dense_row(self->covariance, row)[column] -=
                self->sums[row] * self->sums[column] / (float)users;
        }
    }
}

/* The variance of the other answers that this one explains. */
static double gain_of(dense covariance, int32_t question) {
    const float *row = dense_row(covariance, question);
    double squares = 0;
    for (int32_t other = 0; other < POOL; other++) {
        squares += other == question ? 0 : row[other] * row[other];
    }
    return row[question] > 1e-6F ? squares / row[question] : 0;
}

static void remove_explained(const questioner *self, int32_t question) {
    float *known =
        memcpy(self->sums, dense_row(self->covariance, question), POOL * sizeof *self->sums);
    for (int32_t row = 0; known[question] > 1e-6F && row < POOL; row++) {
        for (int32_t column = 0; column < POOL; column++) {
            dense_row(self->covariance, row)[column] -=
                known[row] * known[column] / known[question];
        }
    }
}

/* The score is the gain as a share of the first question's, and never rises. */
static void arrange(void *scorer, list_entry *pool, int32_t count, int32_t length) {
    const questioner *self = scorer;
    int32_t size = MIN(count, POOL);
    for (int32_t at = 0; at < size; at++) {
        self->column_of[pool[at].index] = at + 1;
    }
    measure_covariance(self);
    double first_gain = 0;
    for (int32_t place = 0; place < MIN(length, size); place++) {
        int32_t question = 0;
        double most = -1;
        for (int32_t at = 0; at < size; at++) {
            double gain = self->column_of[pool[at].index] ? gain_of(self->covariance, at) : -1;
            question = gain > most ? at : question;
            most = MAX(gain, most);
        }
        first_gain = place == 0 ? most + 1e-30 : first_gain;
        self->chosen[place] = pool[question];
        self->chosen[place].score =
            MIN(most / first_gain, place ? self->chosen[place - 1].score : 1);
        self->column_of[pool[question].index] = 0;
        remove_explained(self, question);
    }
    for (int32_t at = 0; at < count; at++) {
        self->column_of[pool[at].index] = 0;
        pool[at].score = 0;
    }
    memcpy(pool, self->chosen, (size_t)MIN(length, size) * sizeof *pool);
}

thaw_status thaw_ask(thaw_context *context, const thaw_view *view, const thaw_list_request *request,
                     thaw_table **questions) {
    list_source source = {.view = view,
                          .request = request,
                          .asker = THAW_USERS,
                          .listed = THAW_ITEMS,
                          .stage = "Choosing questions",
                          .listed_heading = "item",
                          .begin = begin,
                          .score = score,
                          .pool = POOL,
                          .arrange = arrange};
    *questions = NULL;
    TRY(check_users(context, view->data, 0, MOST_USERS));
    return make_lists(context, &source, questions);
}
