/* Writing tables, and replacing files. */
#include "support/check.h"

#include "base/numbers.h"
#include "base/random.h"
#include "data/table.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each row's cell gives both its id and its score. */
static thaw_table *make_table(const cell *rows, int count) {
    static const heading columns[] = {{"id", THAW_TEXT}, {"score", THAW_REAL}};
    SCRATCH(memory);
    thaw_table *table = NULL;
    assert_ok(table_begin(test_context, &memory, columns, COUNT_OF(columns), &table));
    for (int row = 0; row < count; row++) {
        assert_ok(table_add_row(test_context, table, (cell[]){rows[row], rows[row]}));
    }
    return table_finish(table);
}

/* Valid until the next call. */
static const char *written(const cell *rows, int count, thaw_format format) {
    static char text[1024];
    thaw_table *table = make_table(rows, count);
    FILE *stream = fmemopen(text, sizeof text, "w");
    assert_ok(thaw_table_write(test_context, table, format, stream));
    fclose(stream);
    thaw_table_free(table);
    return text;
}

static char *written_by(int threads, const thaw_table *table, thaw_format format) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    assert_ok(thaw_table_write(&(thaw_context){.threads = threads}, table, format, stream));
    fclose(stream);
    return text;
}

static void threads_write_a_long_table_as_one_does(void **state) {
    enum { ROWS = 140001 };
    static const char *const ids[] = {"b7", "a,b", "=1+1", "say \"\u00e9\"", ""};
    cell *rows = calloc(ROWS, sizeof *rows);
    for (int row = 0; row < ROWS; row++) {
        rows[row] = (cell){ids[row % COUNT_OF(ids)], row / 8.0};
    }
    thaw_table *table = make_table(rows, ROWS);
    for (thaw_format format = THAW_CSV; format <= THAW_ALIGNED; format++) {
        char *alone = written_by(1, table, format);
        char *together = written_by(3, table, format);
        assert_non_null(strstr(alone, "17500"));
        assert_true(strcmp(alone, together) == 0);
        free(alone);
        free(together);
    }
    thaw_table_free(table);
    free(rows);
}

static void csv_quotes_only_where_needed(void **state) {
    const cell rows[] = {{"007", 4},        {"a,b", -0.5},     {"say \"hi\"", NAN},
                         {"two\nlines", 0}, {" padded", -0.0}, {"", 1000000.25}};
    assert_string_equal(written(rows, COUNT_OF(rows), THAW_CSV),
                        "id,score\n007,4\n\"a,b\",-0.5\n\"say \"\"hi\"\"\",\n\"two\nlines\",0\n"
                        "\" padded\",0\n,1000000.25\n");
}

static void csv_is_inert_in_a_spreadsheet(void **state) {
    const cell rows[] = {{"=1+1"}, {"@SUM(A1,A2)"}, {"'=x"}, {"-x1"}, {"@ann"}};
    assert_string_equal(written(rows, COUNT_OF(rows), THAW_CSV),
                        "id,score\n'=1+1,0\n\"'@SUM(A1,A2)\",0\n''=x,0\n-x1,0\n@ann,0\n");
}

static void numbers_keep_seven_digits_and_six_decimals(void **state) {
    random_stream stream = random_open(1, 0);
    for (int trial = 0; trial < 5000; trial++) {
        double number = (random_uniform(&stream) - 0.5) * pow(10, trial % 50 - 25);
        const char *text = written(&(cell){"", number}, 1, THAW_CSV);
        double read = strtod(text + strlen("id,score\n,"), NULL);
        assert_near(read, number, 5.1e-7 * fmin(fabs(number), 1) + 2e-16 * fabs(number));
    }
}

static void json_is_an_array_of_objects(void **state) {
    const cell rows[] = {{"7", 0.25}, {"é\"\\\x1b", NAN}};
    assert_string_equal(written(rows, COUNT_OF(rows), THAW_JSON),
                        "[\n{\"id\":\"7\",\"score\":0.25},\n"
                        "{\"id\":\"é\\\"\\\\\\u001B\",\"score\":null}\n]\n");
    assert_string_equal(written(rows, 0, THAW_JSON), "[]\n");
}

static void aligned_text_counts_columns_not_bytes(void **state) {
    const cell rows[] = {{"日本語", 12.5}, {"e\xcc\x81", -1}, {"none", NAN}};
    assert_string_equal(written(rows, COUNT_OF(rows), THAW_ALIGNED),
                        "id       score\n日本語  12.500\ne\xcc\x81       -1.000\nnone\n");
}

static void aligned_text_drops_an_empty_column(void **state) {
    assert_string_equal(written(&(cell){"", 0.01234}, 1, THAW_ALIGNED), "  score\n0.01234\n");
}

static void a_very_long_cell_does_not_widen_its_column(void **state) {
    const cell rows[] = {{"short"}, {"a cell that is far too long to line the others up with"}};
    assert_non_null(
        strstr(written(rows, COUNT_OF(rows), THAW_ALIGNED),
               "short  0.000\na cell that is far too long to line the others up with  0"));
}

static void controls_are_shown_as_escapes(void **state) {
    const char text[] = {'\x1b', '[',    'J',    '\r',   '\n',   '\xc2', '\x9b',
                         '\xe2', '\x80', '\xae', '\xff', '\xe6', '\0'};
    const char *expected = "\\u001b[J\\u000d\\n\\u009b\\u202e\\xff\\xe6";
    assert_non_null(strstr(written(&(cell){text}, 1, THAW_ALIGNED), expected));
    assert_int_equal(thaw_text_show(text, NULL), strlen(expected));
}

/* ---- Files: each test has an empty working folder and a table ---- */

static int enter_folder(void **state) {
    char folder[] = P_tmpdir "/thaw-test-XXXXXX";
    *state = make_table(&(cell){"a", 1}, 1);
    return !mkdtemp(folder) || chdir(folder) != 0;
}

/* Fails if any file but the expected ones is left. */
static int leave_folder(void **state) {
    char folder[PATH_MAX];
    thaw_table_free(*state);
    test_context->progress = NULL;
    unlink("file");
    unlink("link");
    return !getcwd(folder, sizeof folder) || chdir("/") != 0 || rmdir(folder) != 0;
}

static struct stat facts_of(const char *path) {
    struct stat facts;
    assert_int_equal(lstat(path, &facts), 0);
    return facts;
}

static void a_full_disk_is_a_failure(void **state) {
    assert_fails(thaw_table_save(test_context, *state, THAW_CSV, "/dev/full"), THAW_FILE_ERROR,
                 "/dev/full: cannot write: No space");
    assert_fails(thaw_table_save(test_context, *state, THAW_CSV, "missing/file"), THAW_FILE_ERROR,
                 "missing/file");
}

static void links_and_permissions_are_kept(void **state) {
    umask(022);
    assert_int_equal(symlink("file", "link"), 0);
    assert_ok(thaw_table_save(test_context, *state, THAW_JSON, "link"));
    assert_int_equal(facts_of("file").st_mode & 0777, 0644);
    assert_int_equal(chmod("file", 0640), 0);
    assert_ok(thaw_table_save(test_context, *state, THAW_CSV, "link"));
    assert_true(S_ISLNK(facts_of("link").st_mode));
    assert_int_equal(facts_of("file").st_mode & 0777, 0640);
    assert_int_equal(facts_of("file").st_size, strlen("id,score\na,1\n"));
}

static bool cancel_at_the_end(void *host, const char *stage, int64_t done, int64_t total) {
    return done < total;
}

static void a_cancelled_save_leaves_the_old_file(void **state) {
    assert_ok(thaw_table_save(test_context, *state, THAW_CSV, "file"));
    test_context->progress = cancel_at_the_end;
    assert_fails(thaw_table_save(test_context, *state, THAW_JSON, "file"), THAW_CANCELLED, "");
    assert_int_equal(facts_of("file").st_size, strlen("id,score\na,1\n"));
}

#define file_test(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_write_a_long_table_as_one_does),
        cmocka_unit_test(csv_quotes_only_where_needed),
        cmocka_unit_test(csv_is_inert_in_a_spreadsheet),
        cmocka_unit_test(numbers_keep_seven_digits_and_six_decimals),
        cmocka_unit_test(json_is_an_array_of_objects),
        cmocka_unit_test(aligned_text_counts_columns_not_bytes),
        cmocka_unit_test(aligned_text_drops_an_empty_column),
        cmocka_unit_test(a_very_long_cell_does_not_widen_its_column),
        cmocka_unit_test(controls_are_shown_as_escapes),
        file_test(a_full_disk_is_a_failure),
        file_test(links_and_permissions_are_kept),
        file_test(a_cancelled_save_leaves_the_old_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
