#include "data/condition.h"

#include "base/numbers.h"
#include "base/times.h"
#include "data/tokens.h"

#include <string.h>

enum { BELOW, EQUAL, ABOVE };

typedef enum value_form { FORM_TEXT, FORM_NUMBER, FORM_DATE } value_form;

static value_form form_of(const char *text, double *number) {
    if (parse_number(text, number)) {
        return FORM_NUMBER;
    }
    return parse_date(text, number) ? FORM_DATE : FORM_TEXT;
}

thaw_status condition_parse(thaw_context *context, arena *memory, const char *text,
                            condition *parsed) {
    static const char *const operators[] = {"<=", ">=", "!=", "==", "<", ">", "="};
    size_t length = strcspn(text, "<>=!");
    const char *found = "";
    for (int at = 0; !*found && at < COUNT_OF(operators); at++) {
        bool matches = strncmp(text + length, operators[at], strlen(operators[at])) == 0;
        found = matches ? operators[at] : "";
    }
    const char *value = text + length + strlen(found);
    *parsed = (condition){.text = text, .value = value + strspn(value, " ")};
    while (length > 0 && text[length - 1] == ' ') {
        length--;
    }
    if (!*found || length == 0 || !*parsed->value) {
        return FAIL(context, THAW_BAD_ARGUMENT,
                    "a condition is written like 'year>=1997' or 'club=hearth'; got '%s'", text);
    }
    parsed->accepts[BELOW] = *found == '<' || *found == '!';
    parsed->accepts[ABOVE] = *found == '>' || *found == '!';
    parsed->accepts[EQUAL] = *found != '!' && strchr(found, '=');
    double number = 0;
    if (strpbrk(found, "<>") && form_of(parsed->value, &number) == FORM_TEXT) {
        return FAIL(context, THAW_BAD_ARGUMENT, "in '%s', %s needs a number or a date", text,
                    found);
    }
    return arena_print(context, memory, &parsed->column, "%.*s", (int)length, text);
}

static bool has_member(const char *list, const char *text) {
    tokens wanted = {text, TYPE_CATEGORY};
    tokens whole = {list, TYPE_CATEGORY};
    tokens members = {list, TYPE_LIST};
    next_token(&wanted);
    next_token(&whole);
    bool is_found = is_same_token(&whole, &wanted);
    while (!is_found && next_token(&members)) {
        is_found = is_same_token(&members, &wanted);
    }
    return is_found;
}

static bool has_leading_zero(const char *text) {
    return text[0] == '0' && is_digit(text[1]);
}

bool condition_is_met(const condition *test, const char *value) {
    double wanted = 0;
    double found = 0;
    value_form form = form_of(test->value, &wanted);
    bool is_ordering = test->accepts[BELOW] != test->accepts[ABOVE];
    bool is_label = test->type == TYPE_IGNORED
                        ? has_leading_zero(value) || has_leading_zero(test->value)
                        : test->type != TYPE_NUMBER;
    bool is_spelled = form == FORM_NUMBER && is_label && !is_ordering;
    if (form != FORM_TEXT && !is_spelled && form_of(value, &found) == form) {
        return test->accepts[EQUAL + (found > wanted) - (found < wanted)];
    }
    return !is_ordering && test->accepts[has_member(value, test->value) ? EQUAL : ABOVE];
}

thaw_status condition_column(thaw_context *context, condition *test, const dataset *data,
                             thaw_side side, const names *columns, int32_t *column) {
    *column = find_column(columns, test->column);
    if (*column < 0) {
        return FAIL(context, THAW_BAD_ARGUMENT, "the %ss have no attribute '%s'; --%ss gives them",
                    side_name(side), test->column, side_name(side));
    }
    double number = 0;
    const encoder *code = &data->encoders[side];
    test->type = *column < code->columns ? code->type[*column] : TYPE_IGNORED;
    if (test->type == TYPE_DATE && form_of(test->value, &number) != FORM_DATE) {
        return FAIL(context, THAW_BAD_ARGUMENT, "'%s' needs a date such as 2024-01-31", test->text);
    }
    return THAW_OK;
}

thaw_status condition_mark(thaw_context *context, const condition *test, const dataset *data,
                           thaw_side side, bool *meets) {
    const attribute_rows *attributes = &data->attributes[side];
    int32_t column = 0;
    condition typed = *test;
    TRY(condition_column(context, &typed, data, side, &attributes->columns, &column));
    int32_t count = 0;
    for (int32_t row = 0; row < count_of(data, side); row++) {
        meets[row] =
            condition_is_met(&typed, attribute_value((attribute_row){{attributes}, {row}}, column));
        count += meets[row];
    }
    if (count == 0 || count == count_of(data, side)) {
        return FAIL(context, THAW_BAD_INPUT, "%s %s meets '%s', which leaves %s",
                    count ? "every" : "no", side_name(side), test->text,
                    count ? "nothing to train on" : "no new one to test");
    }
    return THAW_OK;
}
