#include "data/log.h"

#include <math.h>
#include <string.h>

folded_name fold_name(const char *name) {
    folded_name folded = {0};
    for (int length = 0; *name && length < LONGEST_KIND; name++) {
        if (*name != ' ' && *name != '-' && *name != '_' && *name != '.') {
            folded.text[length++] =
                (char)(*name >= 'A' && *name <= 'Z' ? *name + 'a' - 'A' : *name);
        }
    }
    return folded;
}

const char *find_listed(const char *name, const char *list) {
    folded_name folded = fold_name(name);
    size_t length = strlen(folded.text);
    for (const char *word = list; length && (word = strstr(word, folded.text)); word++) {
        if ((word == list || word[-1] == ' ') && (!word[length] || word[length] == ' ')) {
            return word;
        }
    }
    return NULL;
}

thaw_status thaw_data_new(thaw_context *context, thaw_data **data) {
    SCRATCH(memory);
    ALLOCATE(context, &memory, *data, 1);
    arena_adopt(&(*data)->memory, &memory);
    return THAW_OK;
}

void thaw_data_free(thaw_data *data) {
    if (data) {
        arena_free(&data->id_memory[THAW_USERS]);
        arena_free(&data->id_memory[THAW_ITEMS]);
        arena_free(&data->index_memory);
        arena_free(&data->value_memory);
        arena_free(&data->time_memory);
        arena_free(&data->memory);
    }
}

thaw_type thaw_data_id_type(const thaw_data *data, thaw_side side) {
    return data->id_type[side == THAW_ITEMS];
}

int thaw_data_id_column(const thaw_data *data, thaw_side side) {
    return data->id_position[side == THAW_ITEMS] - 1;
}

thaw_status log_add_id(thaw_context *context, thaw_data *data, thaw_side side, const char *id,
                       int32_t *index) {
    if (!id || (side != THAW_USERS && side != THAW_ITEMS)) {
        return FAIL(context, THAW_BAD_ARGUMENT, "a user or an item needs an id");
    }
    return names_add(context, &data->id_memory[side], &data->ids[side], id, index);
}

thaw_status thaw_data_add_id(thaw_context *context, thaw_data *data, thaw_side side, const char *id,
                             int marks) {
    int32_t index = 0;
    TRY(log_add_id(context, data, side, id, &index));
    RESERVE(context, &data->memory, data->marks[side], index + 1);
    while (data->marked[side] <= index) {
        data->marks[side][data->marked[side]++] = 0;
    }
    data->marks[side][index] |= (uint8_t)marks;
    return THAW_OK;
}

thaw_kind thaw_kind_of(const char *event) {
    thaw_kind kind;
    snprintf(kind.name, sizeof kind.name, "%s",
             fold_name(event && *event ? event : UNNAMED_KIND).text);
    return kind;
}

thaw_status check_kind_count(thaw_context *context, int32_t count) {
    if (count > MOST_KINDS) {
        return FAIL(context, THAW_BAD_INPUT,
                    "there are more than %d kinds of event; is this the right column?", MOST_KINDS);
    }
    return THAW_OK;
}

thaw_status log_add_kind(thaw_context *context, thaw_data *data, const char *kind, int32_t *index) {
    const char *name = kind && *kind ? kind : UNNAMED_KIND;
    *index = data->count ? data->kind[data->count - 1] : -1;
    if (*index >= 0 && strcmp(name, name_at(&data->kinds, *index)) == 0) {
        return THAW_OK;
    }
    folded_name folded = fold_name(name);
    TRY(check_kind_count(context,
                         names_count(&data->kinds) + (names_find(&data->kinds, folded.text) < 0)));
    return names_add(context, &data->memory, &data->kinds, folded.text, index);
}

thaw_status thaw_data_add_kind(thaw_context *context, thaw_data *data, const char *event) {
    int32_t index = 0;
    return log_add_kind(context, data, event, &index);
}

thaw_status log_reserve(thaw_context *context, thaw_data *data, int64_t more, bool with_times) {
    int64_t count = data->count + more;
    RESERVE(context, &data->index_memory, data->index[THAW_USERS], count);
    RESERVE(context, &data->index_memory, data->index[THAW_ITEMS], count);
    RESERVE(context, &data->index_memory, data->kind, count);
    RESERVE(context, &data->value_memory, data->value, count);
    if (with_times || data->time) {
        int64_t first = data->time ? data->count : 0;
        RESERVE(context, &data->time_memory, data->time, count);
        for (int64_t at = first; at < count; at++) {
            data->time[at] = NAN;
        }
    }
    return THAW_OK;
}

thaw_status thaw_data_add_event(thaw_context *context, thaw_data *data, const thaw_event *event) {
    if (!(fabs(event->value) <= LARGEST_VALUE)) {
        return FAIL(context, THAW_BAD_INPUT, "the value %g is not between -%g and %g", event->value,
                    LARGEST_VALUE, LARGEST_VALUE);
    }
    if (event->has_time && !(fabs(event->time) <= LARGEST_VALUE)) {
        return FAIL(context, THAW_BAD_INPUT, "the time %g is not in Unix seconds", event->time);
    }
    int64_t at = data->count;
    int32_t kind = 0;
    TRY(log_reserve(context, data, 1, event->has_time));
    TRY(log_add_kind(context, data, event->kind, &kind));
    TRY(log_add_id(context, data, THAW_USERS, event->user, &data->index[THAW_USERS][at]));
    TRY(log_add_id(context, data, THAW_ITEMS, event->item, &data->index[THAW_ITEMS][at]));
    data->kind[at] = (uint8_t)kind;
    data->value[at] = event->value;
    if (event->has_time) {
        data->time[at] = event->time;
    }
    data->count++;
    return THAW_OK;
}

thaw_status log_add_value(thaw_context *context, thaw_data *data, thaw_side side,
                          attribute_entry entry, const char *value) {
    attribute_log *log = &data->attributes[side];
    RESERVE(context, &data->memory, log->entries, log->values.count + 1);
    log->entries[log->values.count] = entry;
    return texts_add(context, &data->memory, &log->values, value);
}

static thaw_status add_column(thaw_context *context, thaw_data *data, thaw_side side,
                              const char *name, int32_t *column) {
    if (!name || !*name || (side != THAW_USERS && side != THAW_ITEMS)) {
        return FAIL(context, THAW_BAD_ARGUMENT, "an attribute needs a name and a side");
    }
    return names_add(context, &data->memory, &data->attributes[side].columns, name, column);
}

thaw_status thaw_data_add_attribute_name(thaw_context *context, thaw_data *data, thaw_side side,
                                         const char *name) {
    int32_t column = 0;
    return add_column(context, data, side, name, &column);
}

thaw_status thaw_data_add_attribute(thaw_context *context, thaw_data *data, thaw_side side,
                                    const char *id, const char *name, const char *value) {
    attribute_entry entry = {0};
    TRY(add_column(context, data, side, name, &entry.column));
    TRY(log_add_id(context, data, side, id, &entry.row));
    return log_add_value(context, data, side, entry, value ? value : "");
}
