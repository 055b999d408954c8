#include "cli/steps.h"

#include "cli/console.h"
#include "cli/reading.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

static thaw_status read_attributes(call *this_call, option_id id, thaw_side side) {
    thaw_strings paths = this_call->values[id];
    for (int64_t at = 0; at < paths.count; at++) {
        thaw_read_options options = read_options(this_call, id, paths.at[at]);
        STEP(thaw_data_read_attributes(&this_call->context, this_call->data, side, paths.at[at],
                                       &options));
    }
    return THAW_OK;
}

thaw_status read_events(call *this_call, option_id id, thaw_data *data) {
    thaw_strings paths = this_call->values[id];
    for (int64_t at = 0; at < paths.count; at++) {
        thaw_read_options options = read_options(this_call, id, paths.at[at]);
        options.takes_share = id == OPERAND_RATINGS;
        STEP(thaw_data_read_events(&this_call->context, data, paths.at[at], &options));
    }
    return THAW_OK;
}

thaw_status read_data(call *this_call, option_id events) {
    STEP(thaw_data_new(&this_call->context, &this_call->data));
    STEP(read_events(this_call, events, this_call->data));
    STEP(read_attributes(this_call, OPTION_USERS, THAW_USERS));
    return read_attributes(this_call, OPTION_ITEMS, THAW_ITEMS);
}

thaw_data_options data_options(const call *this_call) {
    return (thaw_data_options){.feedback = value_of(this_call, OPTION_FEEDBACK),
                               .weights = this_call->values[OPTION_WEIGHT],
                               .types = this_call->values[OPTION_TYPE],
                               .seed = this_call->numbers[OPTION_SEED]};
}

thaw_status load_model(call *this_call) {
    thaw_context *context = &this_call->context;
    STEP(thaw_model_load(context, value_of(this_call, OPERAND_MODEL), &this_call->model));
    return read_data(this_call, OPTION_HISTORY);
}

/* An empty table gives a list that is empty, but given. */
static thaw_status list_column(call *this_call, option_id id, int column, thaw_strings *list) {
    const thaw_table *table = this_call->files[id];
    int64_t rows = thaw_table_rows(table);
    const char **cells = call_allocate(this_call, (size_t)rows * sizeof *cells);
    if (!cells) {
        return THAW_NO_MEMORY;
    }
    thaw_table_texts(table, column, cells);
    *list = (thaw_strings){cells, rows};
    return THAW_OK;
}

thaw_status read_pairs(call *this_call, option_id id, thaw_strings *first, thaw_strings *second) {
    thaw_read_options options = read_options(this_call, id, value_of(this_call, id));
    STEP(thaw_read_pairs(&this_call->context, value_of(this_call, id), &options,
                         &this_call->files[id]));
    STEP(list_column(this_call, id, 0, first));
    return list_column(this_call, id, 1, second);
}

thaw_status read_ids(call *this_call, option_id id, thaw_strings *ids) {
    if (!given(this_call, id)) {
        return THAW_OK;
    }
    thaw_read_options options = read_options(this_call, id, value_of(this_call, id));
    STEP(thaw_read_ids(&this_call->context, value_of(this_call, id), &options,
                       &this_call->files[id]));
    return list_column(this_call, id, 0, ids);
}

bool is_printed(const call *this_call) {
    return !given(this_call, OPTION_OUTPUT) || value_is(this_call, OPTION_OUTPUT, "-");
}

thaw_format format_of_file(const char *path) {
    const char *suffix = strrchr(path, '.');
    return suffix && strcasecmp(suffix, ".json") == 0 ? THAW_JSON : THAW_CSV;
}

thaw_format result_format(const call *this_call) {
    if (value_is(this_call, OPTION_FORMAT, "table")) {
        return THAW_ALIGNED;
    }
    if (given(this_call, OPTION_FORMAT)) {
        return value_is(this_call, OPTION_FORMAT, "json") ? THAW_JSON : THAW_CSV;
    }
    if (is_printed(this_call)) {
        return isatty(STDOUT_FILENO) && !this_call->is_relayed ? THAW_ALIGNED : THAW_CSV;
    }
    return format_of_file(value_of(this_call, OPTION_OUTPUT));
}

thaw_status deliver_table(call *this_call, const thaw_table *table) {
    if (!is_first_process(this_call)) {
        return THAW_OK;
    }
    if (is_printed(this_call)) {
        console_end_progress();
        return thaw_table_write(&this_call->context, table, result_format(this_call), stdout);
    }
    console_begin_saving();
    return thaw_table_save(&this_call->context, table, result_format(this_call),
                           value_of(this_call, OPTION_OUTPUT));
}

thaw_status deliver(call *this_call) {
    return deliver_table(this_call, this_call->result);
}
