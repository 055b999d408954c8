#include "data/table.h"
#include "model/kind.h"

#include <string.h>

extern const model_kind ibcf_kind;
extern const model_kind ubcf_kind;
extern const model_kind mf_kind;
extern const model_kind ials_kind;
extern const model_kind bayes_kind;
extern const model_kind ease_kind;
extern const model_kind auto_kind;
extern const model_kind csrnet_kind;
extern const model_kind popular_kind;
extern const model_kind bias_kind;
extern const model_kind random_kind;

const model_kind *const registry[] = {
    &auto_kind, &ibcf_kind,   &ubcf_kind,    &mf_kind,   &ials_kind,   &bayes_kind,
    &ease_kind, &csrnet_kind, &popular_kind, &bias_kind, &random_kind, NULL,
};

thaw_status find_kind(thaw_context *context, const char *name, const model_kind **kind) {
    for (const model_kind *const *entry = registry; *entry; entry++) {
        if (!name || strcmp((*entry)->name, name) == 0) {
            *kind = *entry;
            return THAW_OK;
        }
    }
    set_message(context, "there is no model '%s'; the models are", name);
    for (const model_kind *const *entry = registry; *entry; entry++) {
        set_message(context, "%s%s %s", context->message, entry == registry ? "" : ",",
                    (*entry)->name);
    }
    return THAW_BAD_ARGUMENT;
}

thaw_status thaw_list_models(thaw_context *context, thaw_table **models) {
    static const heading headings[] = {{"model"}, {"default"}, {"summary"}};
    SCRATCH(memory);
    thaw_table *table = NULL;
    *models = NULL;
    TRY(table_begin(context, &memory, headings, COUNT_OF(headings), &table));
    for (const model_kind *const *entry = registry; *entry; entry++) {
        const cell row[] = {
            {(*entry)->name}, {entry == registry ? "yes" : "no"}, {(*entry)->summary}};
        TRY(table_add_row(context, table, row));
    }
    *models = table_finish(table);
    return THAW_OK;
}

thaw_status thaw_list_options(thaw_context *context, const char *model, thaw_table **options) {
    const model_kind *kind = NULL;
    *options = NULL;
    TRY(find_kind(context, model, &kind));
    return options_list(context, options_of(kind), options);
}
