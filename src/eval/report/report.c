/* The HTML report. The page is fixed text: all that comes from the data is one block of JSON, which
 * the page's script shows as text. */
#include "base/numbers.h"
#include "eval/evaluation.h"
#include "io/replace.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Defined by cmake/report.cmake. */
extern const char report_page[], report_style[], report_charts[], report_script[], chart_library[],
    chart_licence[];

typedef struct report {
    const thaw_evaluation *done;
    const char *title;
} report;

/* JSON must be UTF-8, which a file's name need not be. */
static thaw_status as_utf8(thaw_context *context, arena *memory, const char *text, char **valid) {
    json_t *checked = json_string(text);
    bool is_valid = checked != NULL;
    json_decref(checked);
    TRY(arena_print(context, memory, valid, "%s", text));
    for (char *at = *valid; !is_valid && *at; at++) {
        *at = (char)((unsigned char)*at > '~' ? '?' : *at);
    }
    return THAW_OK;
}

static thaw_status tabulate_words(thaw_context *context, arena *memory, const report *page,
                                  thaw_table **table) {
    static const heading headings[] = {{"role"}, {"text"}};
    const thaw_evaluation *done = page->done;
    metric_label metric = metric_name(&done->setting.rules, main_metric(&done->setting.rules));
    char *title = NULL;
    TRY(as_utf8(context, memory, page->title ? page->title : "", &title));
    TRY(table_begin(context, memory, headings, COUNT_OF(headings), table));
    TRY(table_add_row(context, *table, (cell[]){{"title"}, {title}}));
    TRY(table_add_row(context, *table, (cell[]){{"metric"}, {metric.text}}));
    TRY(table_add_row(context, *table, (cell[]){{"version"}, {THAW_VERSION}}));
    TRY(table_add_row(context, *table, (cell[]){{"licence"}, {chart_licence}}));
    for (int32_t at = 0; at < done->sentence_count; at++) {
        TRY(table_add_row(context, *table, (cell[]){{"verdict"}, {done->sentences[at]}}));
    }
    return THAW_OK;
}

static thaw_status write_json(thaw_context *context, const void *content, FILE *stream) {
    static const struct {
        const char *name;
        table_maker *make;
    } tables[] = {{"metrics", tabulate_metrics},
                  {"comparisons", tabulate_comparisons},
                  {"folds", tabulate_folds},
                  {"facts", tabulate_facts},
                  {"distribution", tabulate_distribution},
                  {"heat", tabulate_heat}};
    SCRATCH(memory);
    const report *page = content;
    thaw_table *table = NULL;
    fputs("{\"words\":", stream);
    TRY(tabulate_words(context, &memory, page, &table));
    TRY(thaw_table_write(context, table, THAW_JSON, stream));
    for (int at = 0; at < COUNT_OF(tables); at++) {
        fprintf(stream, ",\"%s\":", tables[at].name);
        TRY(tables[at].make(context, &memory, page->done, &table));
        TRY(thaw_table_write(context, table, THAW_JSON, stream));
    }
    fputc('}', stream);
    return THAW_OK;
}

static void release_text(char **text) {
    free(*text);
}

#define SCRATCH_TEXT(name) __attribute__((cleanup(release_text))) char *name = NULL

/* Sets *text, which the caller frees even after a failure, to what the writer writes. */
static thaw_status capture(thaw_context *context, file_writer write, const report *page,
                           char **text) {
    size_t size = 0;
    FILE *stream = open_memstream(text, &size);
    if (!stream) {
        return FAIL(context, THAW_NO_MEMORY, "out of memory");
    }
    thaw_status status = write(context, page, stream);
    bool has_failed = ferror(stream);
    has_failed |= fclose(stream) != 0;
    TRY(status);
    return has_failed ? FAIL(context, THAW_NO_MEMORY, "out of memory") : THAW_OK;
}

/* Without a '<', no text can end the script element that holds it. */
static void put_inert(const char *json, FILE *stream) {
    for (; *json; json++) {
        if (*json == '<') {
            fputs("\\u003c", stream);
        } else {
            fputc(*json, stream);
        }
    }
}

/* The template has a line "@" for each part, in this order, and then one for the data. */
static thaw_status write_page(thaw_context *context, const void *content, FILE *stream) {
    const char *parts[] = {report_style, chart_library, report_charts, report_script, NULL};
    SCRATCH_TEXT(json);
    TRY(capture(context, write_json, content, &json));
    const char *rest = report_page;
    for (int at = 0; at < COUNT_OF(parts); at++) {
        size_t length = strcspn(rest, "@");
        fwrite(rest, 1, length, stream);
        rest += length + 1;
        if (parts[at]) {
            fputs(parts[at], stream);
        } else {
            put_inert(json, stream);
        }
    }
    fputs(rest, stream);
    return THAW_OK;
}

thaw_status thaw_report_save(thaw_context *context, const thaw_evaluation *evaluation,
                             const char *title, const char *path) {
    return replace_file(context, path, write_page, &(report){evaluation, title});
}

thaw_status thaw_report_text(thaw_context *context, const thaw_evaluation *evaluation,
                             const char *title, thaw_table **page) {
    SCRATCH(memory);
    SCRATCH_TEXT(html);
    thaw_table *table = NULL;
    *page = NULL;
    TRY(capture(context, write_page, &(report){evaluation, title}, &html));
    TRY(table_begin(context, &memory, &(heading){"html"}, 1, &table));
    TRY(table_add_row(context, table, &(cell){html}));
    *page = table_finish(table);
    return THAW_OK;
}
