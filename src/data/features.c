#include "data/features.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

typedef struct encoding {
    thaw_context *context;
    arena *memory;
    const encoder *code;
    sparse *features;
    int64_t count;
    /* Room for every feature: */
    double *numbers;
    int32_t *found;
    bool *is_found;
} encoding;

feature_name name_feature(int32_t column, const char *token) {
    feature_name name;
    snprintf(name.text, sizeof name.text, "%d:%s", column, token);
    return name;
}

static void put(encoding *job, int32_t feature, double value) {
    job->features->index[job->count] = feature;
    job->features->value[job->count++] = value;
}

static void encode_scalar(encoding *job, int32_t column, const char *value) {
    const encoder *code = job->code;
    double number = 0;
    if (!parse_scalar(code->type[column], value, &number)) {
        return;
    }
    for (int32_t at = code->first[column]; at < code->first[column + 1]; at++) {
        double part = (number - code->low[at]) / (code->high[at] - code->low[at]);
        if (part > 0 || code->centre[at] != 0) { /* a flag that is not set is left out */
            put(job, at, code->scale[at] * (CLAMP(part, 0, 1) - code->centre[at]));
        }
    }
}

static void encode_vector(encoding *job, int32_t column, const char *value) {
    const encoder *code = job->code;
    int32_t first = code->first[column];
    int32_t size = code->first[column + 1] - first;
    if (parse_vector(value, job->numbers, size) != size) {
        return;
    }
    for (int32_t at = first; at < first + size; at++) {
        put(job, at,
            CLAMP(code->scale[at] * (job->numbers[at - first] - code->centre[at]), -10, 10));
    }
}

static int compare_indices(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void encode_tokens(encoding *job, int32_t column, const char *value) {
    const encoder *code = job->code;
    int32_t count = 0;
    double squares = 0;
    tokens cursor = {value, code->type[column]};
    while (next_token(&cursor)) {
        int32_t at = names_find(&code->features, name_feature(column, cursor.text).text);
        if (at >= code->first[column] && at < code->first[column + 1] && !job->is_found[at]) {
            job->is_found[at] = true;
            job->found[count++] = at;
            squares += code->scale[at] * code->scale[at];
        }
    }
    qsort(job->found, (size_t)count, sizeof *job->found, compare_indices);
    bool is_small = !has_large_vocabulary(code, column);
    for (int32_t at = 0; at < count; at++) {
        job->is_found[job->found[at]] = false;
        put(job, job->found[at], is_small ? 1 : code->scale[job->found[at]] / sqrt(squares));
    }
}

static thaw_status encode_row(encoding *job, attribute_row row, sparse_row older) {
    const encoder *code = job->code;
    int32_t old = 0;
    for (int32_t column = 0; column < code->columns; column++) {
        const char *value = attribute_value(row, column);
        int64_t most = job->count + code->first[column + 1] - code->first[column];
        RESERVE(job->context, job->memory, job->features->index, most);
        RESERVE(job->context, job->memory, job->features->value, most);
        for (; old < older.count && older.index[old] < code->first[column + 1]; old++) {
            if (!*value) {
                put(job, older.index[old], value_at(older, old));
            }
        }
        if (code->type[column] == TYPE_NUMBER || code->type[column] == TYPE_DATE) {
            encode_scalar(job, column, value);
        } else if (code->type[column] == TYPE_VECTOR) {
            encode_vector(job, column, value);
        } else if (code->type[column] != TYPE_IGNORED) {
            encode_tokens(job, column, value);
        }
    }
    return THAW_OK;
}

thaw_status encode_rows(thaw_context *context, arena *memory, const encoder *code,
                        const attribute_rows *table, const sparse_row *older, sparse *features) {
    SCRATCH(scratch);
    *features = (sparse){.rows = table->entries.rows, .columns = feature_count(code)};
    encoding job = {.context = context, .memory = memory, .code = code, .features = features};
    int32_t room = table->values.count ? features->columns : 0;
    ALLOCATE(context, memory, features->start, (int64_t)features->rows + 1);
    RESERVE(context, memory, features->index, 0);
    RESERVE(context, memory, features->value, 0);
    ALLOCATE(context, &scratch, job.numbers, room);
    ALLOCATE(context, &scratch, job.is_found, room);
    ALLOCATE(context, &scratch, job.found, room);
    for (int32_t row = 0; row < features->rows; row++) {
        sparse_row before = older ? older[row] : (sparse_row){0};
        if (before.count > 0 || row_of(&table->entries, row).count > 0) {
            TRY(encode_row(&job, (attribute_row){{table}, {row}}, before));
        }
        features->start[row + 1] = job.count;
    }
    return THAW_OK;
}

static bool is_unreadable(const encoder *code, int32_t column, const char *value) {
    double number = 0;
    int32_t size = code->first[column + 1] - code->first[column];
    attribute_type type = code->type[column];
    bool is_scalar = type == TYPE_NUMBER || type == TYPE_DATE;
    bool is_wrong = is_scalar ? !parse_scalar(type, value, &number)
                              : type == TYPE_VECTOR && size && parse_vector(value, NULL, 0) != size;
    return is_wrong && !says_unknown(value);
}

thaw_status report_unreadable(thaw_context *context, const encoder *code,
                              const attribute_rows *table) {
    SCRATCH(scratch);
    struct {
        long long count;
        const char *example;
    } *found = NULL;
    ALLOCATE(context, &scratch, found, code->columns);
    for (int64_t at = 0; at < table->values.count; at++) {
        int32_t column = table->entries.index[at];
        const char *value = text_at(&table->values, at);
        if (column < code->columns && is_unreadable(code, column, value)) {
            found[column].count++;
            found[column].example = value;
        }
    }
    for (int32_t column = 0; column < code->columns; column++) {
        if (found[column].count > 0) {
            notify(context,
                   "the attribute '%.60s' is a %s, which '%.60s' cannot be read as; %lld such "
                   "value%s as missing",
                   name_at(&table->columns, column), type_names[code->type[column]],
                   found[column].example, found[column].count,
                   found[column].count > 1 ? "s count" : " counts");
        }
    }
    return THAW_OK;
}
