/* A model's ids and embeddings, for hosts that compute with them. */
#include "data/table.h"
#include "model/model.h"

static thaw_status check_side(thaw_context *context, thaw_side side) {
    return side == THAW_USERS || side == THAW_ITEMS
               ? THAW_OK
               : FAIL(context, THAW_BAD_ARGUMENT, "the side is users or items");
}

thaw_type thaw_model_id_type(const thaw_model *model, thaw_side side) {
    return (thaw_type)model->data.id_type[side == THAW_ITEMS];
}

thaw_status thaw_model_ids(thaw_context *context, const thaw_model *model, thaw_side side,
                           thaw_table **ids) {
    SCRATCH(memory);
    thaw_table *table = NULL;
    *ids = NULL;
    TRY(check_side(context, side));
    TRY(table_begin(context, &memory, &(heading){side_name(side)}, 1, &table));
    for (int32_t at = 0; at < count_of(&model->data, side); at++) {
        TRY(table_add_row(context, table, &(cell){name_at(&model->data.ids[side], at)}));
    }
    *ids = table_finish(table);
    return THAW_OK;
}

thaw_status thaw_model_embeddings(thaw_context *context, const thaw_model *model, thaw_side side,
                                  thaw_embeddings *embeddings) {
    *embeddings = (thaw_embeddings){0};
    TRY(check_side(context, side));
    if (!model->kind->embeddings) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "'%s' learns no embeddings; train a model that has factors, such as 'ials'",
                    model->kind->name);
    }
    TRY(side == THAW_USERS ? check_every_user(context, &model->data) : THAW_OK);
    dense rows = model->kind->embeddings(model->state, side);
    *embeddings =
        (thaw_embeddings){rows.at, count_of(&model->data, side), rows.columns, rows.stride};
    return THAW_OK;
}
