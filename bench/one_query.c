/* For models.py: times the top 10 for one new user at a time, through the public library.
 * Takes a model file, and lines of "USER ITEM RATING" in which each user's are together. Prints
 * a line for each user: the id, the items, and the seconds that they took. */
#include <stdlib.h>
#include <string.h>
#include <thaw.h>
#include <time.h>

enum { MOST_EVENTS = 1 << 20 };

typedef struct line {
    char user[32];
    char item[32];
    char rating[32];
    double value;
} line;

static thaw_context context;

static void check(thaw_status status) {
    if (status != THAW_OK) {
        fprintf(stderr, "%s\n", context.message);
        exit(1);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static thaw_table *recommend(const thaw_model *model, const line *first, const line *end) {
    thaw_data *data = NULL;
    thaw_view *view = NULL;
    thaw_table *list = NULL;
    const char *user = first->user;
    check(thaw_data_new(&context, &data));
    for (const line *at = first; at < end; at++) {
        thaw_event event = {.user = user, .item = at->item, .kind = "rating", .value = at->value};
        check(thaw_data_add_event(&context, data, &event));
    }
    check(thaw_view_open(&context, model, data, &view));
    check(thaw_recommend(&context, view, &(thaw_list_request){.ids = {&user, 1}}, &list));
    thaw_view_free(view);
    thaw_data_free(data);
    return list;
}

/* The list is freed on the clock, but printed off it. */
static void time_user(const thaw_model *model, const line *first, const line *end) {
    double start = now();
    thaw_table *list = recommend(model, first, end);
    double elapsed = now() - start;
    printf("%s", first->user);
    for (int64_t row = 0; row < thaw_table_rows(list); row++) {
        printf(" %s", thaw_table_text(list, row, thaw_table_find(list, "item")));
    }
    start = now();
    thaw_table_free(list);
    printf(" %.9f\n", elapsed + now() - start);
}

int main(int count, char **words) {
    static line lines[MOST_EVENTS];
    line *end = lines;
    thaw_model *model = NULL;
    check(thaw_model_load(&context, count > 1 ? words[1] : "", &model));
    while (end < lines + MOST_EVENTS &&
           scanf("%31s %31s %31s", end->user, end->item, end->rating) == 3) {
        end->value = strtod(end->rating, NULL);
        end++;
    }
    for (const line *first = lines, *next = lines; first < end; first = next) {
        while (next < end && strcmp(next->user, first->user) == 0) {
            next++;
        }
        time_user(model, first, next);
    }
    thaw_model_free(model);
    return 0;
}
