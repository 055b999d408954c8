/* The functions that R calls. Each takes a named list (see arguments.h). */
#pragma once

#include "handles.h"

#define FOR_EACH_ENTRY(DO)                                                                         \
    DO(add_attribute)                                                                              \
    DO(add_history)                                                                                \
    DO(ask)                                                                                        \
    DO(audience)                                                                                   \
    DO(bcdcor)                                                                                     \
    DO(clusters)                                                                                   \
    DO(clusters_report_save)                                                                       \
    DO(data_new)                                                                                   \
    DO(embeddings)                                                                                 \
    DO(evaluate)                                                                                   \
    DO(evaluation_table)                                                                           \
    DO(evaluation_verdict)                                                                         \
    DO(hdbscan)                                                                                    \
    DO(list_measures)                                                                              \
    DO(list_models)                                                                                \
    DO(list_options)                                                                               \
    DO(list_splits)                                                                                \
    DO(model_curves)                                                                               \
    DO(model_describe)                                                                             \
    DO(model_id_type)                                                                              \
    DO(model_ids)                                                                                  \
    DO(model_load)                                                                                 \
    DO(model_save)                                                                                 \
    DO(predict)                                                                                    \
    DO(read_attributes)                                                                            \
    DO(read_events)                                                                                \
    DO(read_ids)                                                                                   \
    DO(read_pairs)                                                                                 \
    DO(recommend)                                                                                  \
    DO(report_save)                                                                                \
    DO(similar_items)                                                                              \
    DO(similar_users)                                                                              \
    DO(similarity)                                                                                 \
    DO(train)                                                                                      \
    DO(train_check)                                                                                \
    DO(tune)                                                                                       \
    DO(view_open)

#define DECLARE_ENTRY(name) SEXP r_##name(SEXP arguments);
FOR_EACH_ENTRY(DECLARE_ENTRY)
