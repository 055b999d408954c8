#include "eval/proposals.h"

#include "base/random.h"

#include <math.h>
#include <string.h>

enum { MOST_ATTEMPTS = 200, EXPLORE_EVERY = 4 };
static const double FIRST_RADIUS = 0.3;
static const double RADIUS_HALVES_AT = 20; /* trials */

static double coordinate_of(const option *entry, double value) {
    number_range range = entry->tuned;
    value = CLAMP(value, range.low, range.high);
    return range.low > 0 ? log(value / range.low) / log(range.high / range.low)
                         : (value - range.low) / (range.high - range.low);
}

/* Rounded to two significant digits, which is all that validation can resolve. */
static double value_of(const option *entry, double coordinate) {
    number_range range = entry->tuned;
    double value = range.low > 0 ? range.low * pow(range.high / range.low, coordinate)
                                 : range.low + (range.high - range.low) * coordinate;
    double decimals = value == 0 ? 0 : 1 - floor(log10(fabs(value)));
    decimals = entry->type == OPTION_INTEGER ? MIN(decimals, 0) : decimals;
    double unit = pow(10, fabs(decimals));
    value = decimals > 0 ? round(value * unit) / unit : round(value / unit) * unit;
    return CLAMP(value, range.low, range.high);
}

static bool is_fixed(thaw_strings fixed, const char *name) {
    bool found = false;
    for (int64_t at = 0; at < fixed.count; at++) {
        found |= strcspn(fixed.at[at], "=") == strlen(name) &&
                 strncmp(fixed.at[at], name, strlen(name)) == 0;
    }
    return found;
}

thaw_status space_open(thaw_context *context, arena *memory, const char *model, thaw_strings fixed,
                       uint64_t seed, search_space *space) {
    *space = (search_space){.fixed = fixed, .seed = seed};
    char *state = NULL;
    TRY(find_kind(context, model, &space->kind));
    ALLOCATE(context, memory, state, (int64_t)space->kind->state_size);
    TRY(options_apply(context, options_of(space->kind), fixed, state));
    for (const option *entry = space->kind->options; entry && entry->name; entry++) {
        bool is_number = entry->type == OPTION_INTEGER || entry->type == OPTION_REAL;
        if (!is_number || entry->tuned.low >= entry->tuned.high || is_fixed(fixed, entry->name)) {
            continue;
        }
        const void *field = state + entry->offset;
        double value =
            entry->type == OPTION_REAL ? *(const double *)field : *(const int32_t *)field;
        RESERVE(context, memory, space->tuned, space->count + 1);
        RESERVE(context, memory, space->start, space->count + 1);
        space->tuned[space->count] = entry;
        space->start[space->count++] = coordinate_of(entry, value);
    }
    return THAW_OK;
}

/* The fixed settings, then those of the point unless it is NULL. */
static thaw_status spell(thaw_context *context, arena *memory, const search_space *space,
                         const double *point, proposal *made) {
    int64_t count = space->fixed.count + (point ? space->count : 0);
    char **settings = NULL;
    char *spec = (char *)space->kind->name;
    ALLOCATE(context, memory, settings, count);
    for (int64_t at = 0; at < count; at++) {
        int64_t axis = at - space->fixed.count;
        if (point && axis >= 0) {
            TRY(arena_print(context, memory, &settings[at], "%s=%s", space->tuned[axis]->name,
                            format_number(value_of(space->tuned[axis], point[axis])).text));
        } else {
            TRY(arena_print(context, memory, &settings[at], "%s", space->fixed.at[at]));
        }
        TRY(arena_print(context, memory, &spec, "%s%c%s", spec, at ? ',' : ':', settings[at]));
    }
    *made = (proposal){spec, {(const char **)settings, count}, point ? point : space->start};
    return THAW_OK;
}

thaw_status propose(thaw_context *context, arena *memory, search_space *space, int64_t trial,
                    const double *leader, proposal *next) {
    if (trial == 0) {
        return spell(context, memory, space, NULL, next);
    }
    double *point = NULL;
    ALLOCATE(context, memory, point, space->count);
    random_stream stream = random_open(space->seed, (uint64_t)trial);
    double radius = FIRST_RADIUS / (1 + (double)trial / RADIUS_HALVES_AT);
    for (int attempt = 0; space->count > 0 && attempt < MOST_ATTEMPTS; attempt++) {
        bool explores = trial <= 2 * (int64_t)space->count || trial % EXPLORE_EVERY == 0 ||
                        attempt >= MOST_ATTEMPTS / 2;
        for (int32_t axis = 0; axis < space->count; axis++) {
            double drawn = random_uniform(&stream);
            point[axis] = explores ? drawn : CLAMP(leader[axis] + radius * (2 * drawn - 1), 0, 1);
        }
        int32_t known = names_count(&space->tried);
        int32_t index = 0;
        TRY(spell(context, memory, space, point, next));
        TRY(names_add(context, memory, &space->tried, next->spec, &index));
        if (index == known) {
            return THAW_OK;
        }
    }
    *next = (proposal){0};
    return THAW_OK;
}
