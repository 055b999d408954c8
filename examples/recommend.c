/* Trains on a file of ratings, then recommends for a visitor who has rated one item.
 *
 *     cc recommend.c $(pkg-config --cflags --libs thaw) -o recommend
 *     ./recommend data/ratings.csv b1
 */
#include <thaw.h>

#include <stdlib.h>

int main(int count, char **words) {
    if (count != 3) {
        fprintf(stderr, "usage: %s RATINGS ITEM\n", words[0]);
        return EXIT_FAILURE;
    }
    const char *visitor = "visitor";
    thaw_event rating = {.user = visitor, .item = words[2], .kind = "rating", .value = 5};
    thaw_list_request request = {.ids = {&visitor, 1}, .length = 5};

    thaw_context context = {0};
    thaw_data *ratings = NULL;
    thaw_data *history = NULL;
    thaw_model *model = NULL;
    thaw_view *view = NULL;
    thaw_table *list = NULL;
    /* THAW_OK is 0, so the first failure skips the rest. */
    bool failed = thaw_data_new(&context, &ratings) ||
                  thaw_data_read_events(&context, ratings, words[1], NULL) ||
                  thaw_train(&context, ratings, &(thaw_train_options){0}, &model) ||
                  thaw_data_new(&context, &history) ||
                  thaw_data_add_event(&context, history, &rating) ||
                  thaw_view_open(&context, model, history, &view) ||
                  thaw_recommend(&context, view, &request, &list) ||
                  thaw_table_write(&context, list, THAW_ALIGNED, stdout);
    if (failed) {
        thaw_text_show(context.message, stderr);
        fputc('\n', stderr);
    }
    thaw_table_free(list);
    thaw_view_free(view);
    thaw_model_free(model);
    thaw_data_free(history);
    thaw_data_free(ratings);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
