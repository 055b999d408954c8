/* The evaluation's report. */
#include "base/numbers.h"
#include "eval/evaluation.h"
#include "eval/report/page.h"

/* Defined by cmake/report.cmake. */
extern const char report_body[], report_script[];

static thaw_status tabulate_words(thaw_context *context, arena *memory, const thaw_evaluation *done,
                                  const char *title, thaw_table **table) {
    metric_label metric = metric_name(&done->setting.rules, main_metric(&done->setting.rules));
    TRY(page_words(context, memory, title, table));
    TRY(table_add_row(context, *table, (cell[]){{"metric"}, {metric.text}}));
    for (int32_t at = 0; at < done->sentence_count; at++) {
        TRY(table_add_row(context, *table, (cell[]){{"verdict"}, {done->sentences[at]}}));
    }
    return THAW_OK;
}

static thaw_status compose(thaw_context *context, arena *memory, const thaw_evaluation *done,
                           const char *title, page *report) {
    static const struct {
        const char *name;
        table_maker *make;
    } tables[] = {{"metrics", tabulate_metrics}, {"comparisons", tabulate_comparisons},
                  {"folds", tabulate_folds},     {"facts", tabulate_facts},
                  {"curves", tabulate_curves},   {"distribution", tabulate_distribution},
                  {"heat", tabulate_heat}};
    *report = (page){report_body, report_script, {{"words"}}};
    TRY(tabulate_words(context, memory, done, title, &report->tables[0].table));
    for (int at = 0; at < COUNT_OF(tables); at++) {
        report->tables[at + 1].name = tables[at].name;
        TRY(tables[at].make(context, memory, done, &report->tables[at + 1].table));
    }
    return THAW_OK;
}

thaw_status thaw_report_save(thaw_context *context, const thaw_evaluation *evaluation,
                             const char *title, const char *path) {
    SCRATCH(memory);
    page report;
    TRY(compose(context, &memory, evaluation, title, &report));
    return page_save(context, &report, path);
}

thaw_status thaw_report_text(thaw_context *context, const thaw_evaluation *evaluation,
                             const char *title, thaw_table **text) {
    SCRATCH(memory);
    page report;
    *text = NULL;
    TRY(compose(context, &memory, evaluation, title, &report));
    return page_text(context, &report, text);
}
