/* What the models answered, from which anyone can work out the metrics again. */
#include "base/numbers.h"
#include "eval/evaluation.h"

#include <math.h>

/* The first cells of each row: the model, the scenario, the fold and the user. */
enum { MODEL, SCENARIO, FOLD, USER, MOST_CELLS = 10 };

typedef thaw_status row_maker(thaw_context *context, const script *marked, cell *row,
                              thaw_table *table);

static thaw_status add_exam(thaw_context *context, script marked, cell *row, row_maker *add,
                            thaw_table *table) {
    for (; marked.examinee < marked.paper->count; marked.examinee++) {
        row[USER].text =
            id_of(&marked.setting->all, THAW_USERS, marked.paper->users[marked.examinee].user);
        TRY(add(context, &marked, row, table));
    }
    return report_progress(context, "Listing the answers", 0, 0);
}

static thaw_status add_scripts(thaw_context *context, const thaw_evaluation *done, row_maker *add,
                               thaw_table *table) {
    const study *setting = &done->setting;
    for (const entrant *model = done->models; model < done->models + done->count; model++) {
        for (int32_t index = 0; index < setting->scenario_count; index++) {
            for (int32_t number = 0; number < setting->rules.folds; number++) {
                script marked = {setting, &setting->scenarios[index], &setting->folds[number],
                                 &setting->exams[index][number], &model->answers[index][number]};
                cell row[MOST_CELLS] = {[MODEL] = {model->label},
                                        [SCENARIO] = {marked.which->name},
                                        [FOLD] = {.number = number + 1}};
                TRY(add_exam(context, marked, row, add, table));
            }
        }
    }
    return THAW_OK;
}

static thaw_status add_predictions(thaw_context *context, const script *marked, cell *row,
                                   thaw_table *table) {
    const source *all = &marked->setting->all;
    const examinee *asked = &marked->paper->users[marked->examinee];
    const answers *given = marked->given;
    for (int64_t at = asked->first; at < asked->first + asked->count; at++) {
        int64_t pair = marked->paper->pairs[at];
        bool is_predicted = given->rating && all->pairs[pair].is_rated;
        cell *next = row + USER + 1;
        next++->text = id_of(all, THAW_ITEMS, member_of(all, pair, THAW_ITEMS));
        next++->number = all->data.matrix.value[pair];
        next++->text = all->pairs[pair].is_liked ? "yes" : "no";
        next++->number = is_predicted ? given->rating[at] : NAN;
        next++->number = is_predicted && given->low ? given->low[at] : NAN;
        next->number = is_predicted && given->high ? given->high[at] : NAN;
        TRY(table_add_row(context, table, row));
    }
    return THAW_OK;
}

thaw_status tabulate_predictions(thaw_context *context, arena *memory, const thaw_evaluation *done,
                                 thaw_table **table) {
    static const heading headings[] = {{"model"},
                                       {"scenario"},
                                       {"fold", THAW_INTEGER},
                                       {"user"},
                                       {"item"},
                                       {"truth", THAW_REAL},
                                       {"liked"},
                                       {"rating", THAW_REAL},
                                       {"low", THAW_REAL},
                                       {"high", THAW_REAL}};
    TRY(table_begin(context, memory, headings, COUNT_OF(headings), table));
    return add_scripts(context, done, add_predictions, *table);
}

static thaw_status add_list(thaw_context *context, const script *marked, cell *row,
                            thaw_table *table) {
    const study *setting = marked->setting;
    const answers *given = marked->given;
    for (int32_t place = 0; given->lists && place < given->lengths[marked->examinee]; place++) {
        listed_item entry = given->lists[(int64_t)marked->examinee * setting->longest + place];
        cell *next = row + USER + 1;
        next++->number = place + 1;
        next++->text = id_of(&setting->all, THAW_ITEMS, entry.item);
        next++->text = entry.is_hit ? "yes" : "no";
        next++->text = marked->part->is_new[THAW_ITEMS][entry.item] ? "yes" : "no";
        next->number = marked->paper->users[marked->examinee].eligible;
        TRY(table_add_row(context, table, row));
    }
    return THAW_OK;
}

thaw_status tabulate_lists(thaw_context *context, arena *memory, const thaw_evaluation *done,
                           thaw_table **table) {
    static const heading headings[] = {{"model"},
                                       {"scenario"},
                                       {"fold", THAW_INTEGER},
                                       {"user"},
                                       {"rank", THAW_INTEGER},
                                       {"item"},
                                       {"liked"},
                                       {"new"},
                                       {"eligible", THAW_INTEGER}};
    TRY(table_begin(context, memory, headings, COUNT_OF(headings), table));
    return add_scripts(context, done, add_list, *table);
}

thaw_status tabulate_curves(thaw_context *context, arena *memory, const thaw_evaluation *done,
                            thaw_table **table) {
    static const heading headings[CURVE_CELLS] = {
        {"model"},           {"epoch", THAW_INTEGER}, {"on"},
        {"loss", THAW_REAL}, {"accuracy", THAW_REAL}, {"mae", THAW_REAL},
        {"rmse", THAW_REAL}};
    TRY(table_begin(context, memory, headings, CURVE_CELLS, table));
    for (const entrant *model = done->models; model < done->models + done->count; model++) {
        for (int64_t row = 0; row < model->curve_rows; row++) {
            TRY(table_add_row(context, *table, model->curves[row]));
        }
    }
    return THAW_OK;
}
