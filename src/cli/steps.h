/* Steps that several commands share. What they make belongs to the call. */
#pragma once

#include "cli/call.h"

/* Adds the events in the files that `id` names. */
THAW_CHECKED thaw_status read_events(call *this_call, option_id id, thaw_data *data);

/* Reads the events that `events` names, and --users and --items, into the call's data. */
THAW_CHECKED thaw_status read_data(call *this_call, option_id events);

/* From --feedback, --weight, --type and --seed. */
thaw_data_options data_options(const call *this_call);

/* Loads MODEL, and reads --history, --users and --items into the call's data. */
THAW_CHECKED thaw_status load_model(call *this_call);

/* Reads the two columns of the file that `id` names. */
THAW_CHECKED thaw_status read_pairs(call *this_call, option_id id, thaw_strings *first,
                                    thaw_strings *second);

/* Reads the ids in the file that `id` names; leaves the list alone if it is not given. */
THAW_CHECKED thaw_status read_ids(call *this_call, option_id id, thaw_strings *ids);

/* Whether results go to standard output, and in which form. */
bool is_printed(const call *this_call);
thaw_format result_format(const call *this_call);

/* JSON if the name ends in .json, otherwise CSV. */
thaw_format format_of_file(const char *path);

/* Prints or saves a table, or the call's result, as -o and --format say. */
THAW_CHECKED thaw_status deliver_table(call *this_call, const thaw_table *table);
THAW_CHECKED thaw_status deliver(call *this_call);
