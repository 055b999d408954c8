/* Choosing the features of each column. */
#include "base/numbers.h"
#include "base/sort.h"
#include "data/features.h"

#include <math.h>
#include <string.h>

enum {
    MOST_RAMPS = 12,
    MANY_NUMBERS = 16, /* so many number columns are an embedding, and get one ramp each */
    MANY_FLAGS = 3,    /* so many columns of 0 and 1 are the members of a list */
    MOST_TOKENS = 100000,
};

typedef struct fitting {
    thaw_context *context;
    arena *memory;
    encoder *code;
    int32_t rows;
    int32_t number_columns; /* flags aside */
    int32_t flag_columns;
    /* The column at hand: */
    int32_t column;
    const char **values;
    int64_t count;
} fitting;

typedef struct feature {
    double scale;
    double centre;
    double low;
    double high;
} feature;

/* Without a token, the feature is named by its position. */
static thaw_status add_feature(const fitting *job, const char *token, feature added) {
    encoder *code = job->code;
    char position[16];
    snprintf(position, sizeof position, "#%d", feature_count(code) - code->first[job->column]);
    int32_t at = 0;
    TRY(names_add(job->context, job->memory, &code->features,
                  name_feature(job->column, token ? token : position).text, &at));
    double **fields[] = {&code->scale, &code->centre, &code->low, &code->high};
    const double values[] = {added.scale, added.centre, added.low, added.high};
    for (int field = 0; field < COUNT_OF(fields); field++) {
        RESERVE(job->context, job->memory, *fields[field], at + 1);
        (*fields[field])[at] = values[field];
    }
    return THAW_OK;
}

static bool is_flag(const fitting *job) {
    bool is_one = job->code->type[job->column] == TYPE_NUMBER;
    for (int64_t at = 0; is_one && at < job->count; at++) {
        double number = 0;
        is_one = !parse_scalar(job->code->type[job->column], job->values[at], &number) ||
                 number == 0 || number == 1;
    }
    return is_one;
}

/* As a list's member is: 1 where it is set, and no feature if it tells no rows apart. */
static thaw_status fit_flag(const fitting *job) {
    int64_t set = 0;
    for (int64_t at = 0; at < job->count; at++) {
        double number = 0;
        set += parse_scalar(job->code->type[job->column], job->values[at], &number) && number == 1;
    }
    return set > 1 && set < job->rows ? add_feature(job, NULL, (feature){.scale = 1, .high = 1})
                                      : THAW_OK;
}

static thaw_status fit_ramps(const fitting *job) {
    SCRATCH(scratch);
    double *numbers = NULL;
    keyed *order = NULL;
    int64_t count = 0;
    ALLOCATE(job->context, &scratch, numbers, job->count);
    ALLOCATE(job->context, &scratch, order, 2 * job->count);
    for (int64_t at = 0; at < job->count; at++) {
        if (parse_scalar(job->code->type[job->column], job->values[at], &numbers[count])) {
            order[count] = (keyed){key_of_number(numbers[count]), count};
            count++;
        }
    }
    sort_keyed(order, order + count, count);
    bool is_embedding = job->number_columns > MANY_NUMBERS;
    int ramps = is_embedding ? 1 : MOST_RAMPS;
    for (int ramp = 0; count > 0 && ramp < ramps; ramp++) {
        feature added = {.scale = is_embedding ? 6 / sqrt(job->number_columns) : 2 / sqrt(ramps),
                         .low = numbers[order[(count - 1) * ramp / ramps].index],
                         .high = numbers[order[(count - 1) * (ramp + 1) / ramps].index]};
        if (added.low == added.high) {
            continue;
        }
        for (int64_t at = 0; at < count; at++) {
            double part = (numbers[at] - added.low) / (added.high - added.low);
            added.centre += CLAMP(part, 0, 1) / (double)count;
        }
        TRY(add_feature(job, NULL, added));
    }
    return THAW_OK;
}

static thaw_status fit_vector(const fitting *job) {
    SCRATCH(scratch);
    int32_t size = 0;
    for (int64_t at = 0; at < job->count && size == 0; at++) {
        size = parse_vector(job->values[at], NULL, 0);
    }
    double *numbers = NULL;
    double *mean = NULL;
    double squares = 0;
    double count = 0;
    ALLOCATE(job->context, &scratch, numbers, size);
    ALLOCATE(job->context, &scratch, mean, size);
    for (int64_t row = 0; row < job->count; row++) {
        if (parse_vector(job->values[row], numbers, size) != size) {
            continue;
        }
        count++;
        for (int32_t at = 0; at < size; at++) { /* Welford's update */
            double step = numbers[at] - mean[at];
            mean[at] += step / count;
            squares += step * (numbers[at] - mean[at]);
        }
    }
    for (int32_t at = 0; squares > 0 && at < size; at++) {
        TRY(add_feature(job, NULL, (feature){.scale = sqrt(count / squares), .centre = mean[at]}));
    }
    return THAW_OK;
}

typedef struct token_use {
    int64_t rows;
    int64_t last_row;
} token_use;

static thaw_status fit_tokens(const fitting *job) {
    SCRATCH(scratch);
    names seen = {0};
    token_use *uses = NULL;
    RESERVE(job->context, &scratch, uses, 1);
    for (int64_t row = 0; row < job->count; row++) {
        tokens cursor = {job->values[row], job->code->type[job->column]};
        while (next_token(&cursor)) {
            int32_t known = names_count(&seen);
            int32_t at = 0;
            TRY(names_add(job->context, &scratch, &seen, cursor.text, &at));
            RESERVE(job->context, &scratch, uses, at + 1);
            uses[at] = at == known ? (token_use){1, row}
                                   : (token_use){uses[at].rows + (uses[at].last_row != row), row};
        }
    }
    int64_t least = 1;
    for (int64_t kept = INT64_MAX; kept > MOST_TOKENS;) {
        least *= 2;
        kept = 0;
        for (int32_t at = 0; at < names_count(&seen); at++) {
            kept += uses[at].rows >= least;
        }
    }
    for (int32_t at = 0; at < names_count(&seen); at++) {
        if (uses[at].rows >= least && uses[at].rows < job->rows) {
            double rarity = log(1 + (double)job->rows / (double)uses[at].rows);
            TRY(add_feature(job, name_at(&seen, at), (feature){.scale = rarity}));
        }
    }
    return THAW_OK;
}

/* Splits "COLUMN=KIND". */
static thaw_status parse_setting(thaw_context *context, arena *memory, const char *setting,
                                 char **column, attribute_type *type) {
    const char *equals = strrchr(setting, '=');
    for (*type = 0; equals && *type < TYPE_COUNT; ++*type) {
        if (is_listed(equals + 1, type_names[*type])) {
            return arena_print(context, memory, column, "%.*s", (int)(equals - setting), setting);
        }
    }
    return FAIL(context, THAW_BAD_ARGUMENT,
                "a type is written COLUMN=KIND, where KIND is number, category, list, date, text, "
                "vector or ignore; got '%s'",
                setting);
}

thaw_status check_types(thaw_context *context, thaw_strings types, const attribute_rows *tables) {
    SCRATCH(scratch);
    for (int64_t at = 0; at < types.count; at++) {
        char *name = NULL;
        attribute_type type = 0;
        TRY(parse_setting(context, &scratch, types.at[at], &name, &type));
        if (tables && find_column(&tables[0].columns, name) < 0 &&
            find_column(&tables[1].columns, name) < 0) {
            return FAIL(context, THAW_BAD_ARGUMENT, "there is no attribute '%s' to give a type",
                        name);
        }
    }
    return THAW_OK;
}

/* Lists the values column by column: those of a column start at start[column]. */
static thaw_status gather_values(thaw_context *context, arena *memory, const attribute_rows *table,
                                 int64_t **start, const char ***values) {
    const sparse *entries = &table->entries;
    ALLOCATE(context, memory, *start, (int64_t)entries->columns + 1);
    ALLOCATE(context, memory, *values, sparse_count(entries));
    for (int64_t at = 0; at < sparse_count(entries); at++) {
        (*start)[entries->index[at]]++;
    }
    for (int32_t column = 0; column < entries->columns; column++) {
        (*start)[column + 1] += (*start)[column];
    }
    for (int64_t at = sparse_count(entries) - 1; at >= 0; at--) {
        (*values)[--(*start)[entries->index[at]]] = text_at(&table->values, at);
    }
    return THAW_OK;
}

static void turn_to(fitting *job, int32_t column, const int64_t *start, const char **values) {
    job->column = column;
    job->values = values + start[column];
    job->count = start[column + 1] - start[column];
}

static thaw_status fit_column(const fitting *job) {
    switch (job->code->type[job->column]) {
    case TYPE_NUMBER:
    case TYPE_DATE:
        return job->flag_columns >= MANY_FLAGS && is_flag(job) ? fit_flag(job) : fit_ramps(job);
    case TYPE_VECTOR:
        return fit_vector(job);
    case TYPE_IGNORED:
        return THAW_OK;
    default:
        return fit_tokens(job);
    }
}

thaw_status encoder_fit(thaw_context *context, arena *memory, const attribute_rows *table,
                        thaw_strings types, encoder *fitted) {
    SCRATCH(scratch);
    int64_t *start = NULL;
    const char **values = NULL;
    *fitted = (encoder){.columns = names_count(&table->columns)};
    fitting job = {
        .context = context, .memory = memory, .code = fitted, .rows = table->entries.rows};
    ALLOCATE(context, memory, fitted->type, fitted->columns);
    ALLOCATE(context, memory, fitted->first, (int64_t)fitted->columns + 1);
    TRY(gather_values(context, &scratch, table, &start, &values));
    for (int32_t column = 0; column < fitted->columns; column++) {
        fitted->type[column] = infer_type(name_at(&table->columns, column), values + start[column],
                                          start[column + 1] - start[column]);
    }
    for (int64_t at = 0; at < types.count; at++) {
        char *name = NULL;
        attribute_type type = 0;
        TRY(parse_setting(context, &scratch, types.at[at], &name, &type));
        if (find_column(&table->columns, name) >= 0) {
            fitted->type[find_column(&table->columns, name)] = type;
        }
    }
    for (int32_t column = 0; column < fitted->columns; column++) {
        turn_to(&job, column, start, values);
        job.flag_columns += is_flag(&job);
        job.number_columns += fitted->type[column] == TYPE_NUMBER && !is_flag(&job);
    }
    for (int32_t column = 0; column < fitted->columns; column++) {
        turn_to(&job, column, start, values);
        TRY(fit_column(&job));
        fitted->first[column + 1] = feature_count(fitted);
    }
    return THAW_OK;
}
