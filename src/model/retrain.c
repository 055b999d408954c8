/* Training on other data as an earlier model was trained. */
#include "model/model.h"

static thaw_status recall_weights(thaw_context *context, arena *memory, const feedback *meaning,
                                  thaw_strings *weights) {
    texts lines = {0};
    for (int32_t at = 0; at < names_count(&meaning->weighted); at++) {
        char *line = NULL;
        TRY(arena_print(context, memory, &line, "%s=%s", name_at(&meaning->weighted, at),
                        format_number(meaning->chosen_weights[at]).text));
        TRY(texts_add(context, memory, &lines, line));
    }
    return texts_as_strings(context, memory, &lines, weights);
}

/* A type that is not the inferred one was chosen. The others are free to follow the new data. */
static thaw_status recall_types(thaw_context *context, arena *memory, const dataset *earlier,
                                const thaw_data *data, thaw_strings *types) {
    texts lines = {0};
    for (thaw_side side = THAW_USERS; side <= THAW_ITEMS; side++) {
        const attribute_rows *table = &earlier->attributes[side];
        const char **values = NULL;
        ALLOCATE(context, memory, values, table->entries.rows);
        for (int32_t column = 0; column < names_count(&table->columns); column++) {
            const char *name = name_at(&table->columns, column);
            uint8_t type = earlier->encoders[side].type[column];
            int64_t count = 0;
            for (int32_t row = 0; row < table->entries.rows; row++) {
                values[count] = attribute_value((attribute_row){{table}, {row}}, column);
                count += *values[count] != '\0';
            }
            if (type != infer_type(name, values, count) &&
                find_column(&data->attributes[side].columns, name) >= 0) {
                char *line = NULL;
                TRY(arena_print(context, memory, &line, "%s=%s", name, type_names[type]));
                TRY(texts_add(context, memory, &lines, line));
            }
        }
    }
    return texts_as_strings(context, memory, &lines, types);
}

static thaw_status recall(thaw_context *context, arena *memory, const thaw_model *earlier,
                          const thaw_data *data, thaw_train_options *options) {
    /* "implicit" would turn the ratings among the events into counts. */
    *options =
        (thaw_train_options){.model = earlier->kind->name,
                             .data = {.feedback = has_ratings(&earlier->data) ? "ratings" : NULL,
                                      .seed = earlier->data.seed},
                             .strip = earlier->is_stripped};
    TRY(texts_as_strings(context, memory, &earlier->settings, &options->settings));
    TRY(recall_weights(context, memory, &earlier->data.meaning, &options->data.weights));
    return recall_types(context, memory, &earlier->data, data, &options->data.types);
}

thaw_status thaw_retrain(thaw_context *context, const thaw_model *earlier, thaw_data *data,
                         thaw_model **model) {
    SCRATCH(scratch);
    thaw_train_options options;
    thaw_status status = recall(context, &scratch, earlier, data, &options);
    if (status != THAW_OK) {
        *model = NULL;
        thaw_data_free(data);
        return status;
    }
    return thaw_train_consuming(context, data, &options, model);
}
