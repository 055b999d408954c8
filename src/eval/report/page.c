#include "eval/report/page.h"

#include "base/numbers.h"
#include "data/table.h"
#include "io/replace.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Defined by cmake/report.cmake. */
extern const char page_frame[], report_style[], report_charts[], chart_library[], chart_licence[];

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

thaw_status page_words(thaw_context *context, arena *memory, const char *title,
                       thaw_table **words) {
    static const heading headings[] = {{"role"}, {"text"}};
    char *valid = NULL;
    TRY(as_utf8(context, memory, title ? title : "", &valid));
    TRY(table_begin(context, memory, headings, COUNT_OF(headings), words));
    TRY(table_add_row(context, *words, (cell[]){{"title"}, {valid}}));
    TRY(table_add_row(context, *words, (cell[]){{"version"}, {THAW_VERSION}}));
    return table_add_row(context, *words, (cell[]){{"licence"}, {chart_licence}});
}

static thaw_status write_json(thaw_context *context, const void *content, FILE *stream) {
    const struct page_table *tables = ((const page *)content)->tables;
    for (int at = 0; at < MOST_PAGE_TABLES && tables[at].name; at++) {
        fprintf(stream, "%c\"%s\":", at ? ',' : '{', tables[at].name);
        TRY(thaw_table_write(context, tables[at].table, THAW_JSON, stream));
    }
    fputc('}', stream);
    return THAW_OK;
}

static void release_text(char **text) {
    free(*text);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SCRATCH_TEXT(name) __attribute__((cleanup(release_text))) char *name = NULL

/* Sets *text, which the caller frees even after a failure, to what the writer writes. */
static thaw_status capture(thaw_context *context, file_writer write, const page *content,
                           char **text) {
    size_t size = 0;
    FILE *stream = open_memstream(text, &size);
    if (!stream) {
        return FAIL(context, THAW_NO_MEMORY, "out of memory");
    }
    thaw_status status = write(context, content, stream);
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

/* The frame has an "@" for each part. The last is the data. */
static thaw_status write_page(thaw_context *context, const void *content, FILE *stream) {
    const page *shown = content;
    const char *parts[] = {report_style,  chart_library, report_charts,
                           shown->script, shown->body,   NULL};
    SCRATCH_TEXT(json);
    TRY(capture(context, write_json, content, &json));
    const char *rest = page_frame;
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

thaw_status page_save(thaw_context *context, const page *shown, const char *path) {
    return replace_file(context, path, write_page, shown);
}

thaw_status page_text(thaw_context *context, const page *shown, thaw_table **text) {
    SCRATCH(memory);
    SCRATCH_TEXT(html);
    thaw_table *table = NULL;
    TRY(capture(context, write_page, shown, &html));
    TRY(table_begin(context, &memory, &(heading){"html"}, 1, &table));
    TRY(table_add_row(context, table, &(cell){html}));
    *text = table_finish(table);
    return THAW_OK;
}
