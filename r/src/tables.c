#include "tables.h"

#include <limits.h>
#include <math.h>
#include <string.h>

thaw_strings texts_in(const thaw_table *table, int column) {
    int64_t rows = thaw_table_rows(table);
    const char **cells = (const char **)R_alloc(rows + 1, sizeof *cells);
    thaw_table_texts(table, column, cells);
    return (thaw_strings){cells, rows};
}

SEXP strings_of(thaw_strings texts) {
    SEXP strings = PROTECT(Rf_allocVector(STRSXP, texts.count));
    SEXP string = R_BlankString;
    for (int64_t at = 0; at < texts.count; at++) {
        /* Most columns have runs, and comparing costs less than looking a string up. */
        if (at == 0 || strcmp(texts.at[at], texts.at[at - 1]) != 0) {
            string = Rf_mkCharCE(texts.at[at], CE_UTF8);
        }
        SET_STRING_ELT(strings, at, string);
    }
    UNPROTECT(1);
    return strings;
}

SEXP vector_of(const thaw_table *table, int column) {
    int64_t rows = thaw_table_rows(table);
    thaw_type type = thaw_table_type(table, column);
    if (type == THAW_TEXT) {
        return strings_of(texts_in(table, column));
    }
    SEXP numbers = PROTECT(Rf_allocVector(REALSXP, rows));
    double *cells = REAL(numbers);
    thaw_table_numbers(table, column, cells);
    for (int64_t row = 0; row < rows; row++) {
        cells[row] = isnan(cells[row]) ? NA_REAL : cells[row];
    }
    numbers = type == THAW_INTEGER ? Rf_coerceVector(numbers, INTSXP) : numbers;
    UNPROTECT(1);
    return numbers;
}

SEXP frame_of(const thaw_table *table) {
    if (thaw_table_rows(table) > INT_MAX) {
        Rf_errorcall(R_NilValue, "the answer has more rows than a data frame can hold");
    }
    int count = thaw_table_columns(table);
    SEXP frame = PROTECT(Rf_allocVector(VECSXP, count));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, count));
    for (int column = 0; column < count; column++) {
        SET_VECTOR_ELT(frame, column, vector_of(table, column));
        SET_STRING_ELT(names, column, Rf_mkCharCE(thaw_table_name(table, column), CE_UTF8));
    }
    /* R's own short form for the row names 1 to n. */
    SEXP row_names = PROTECT(Rf_allocVector(INTSXP, 2));
    INTEGER(row_names)[0] = NA_INTEGER;
    INTEGER(row_names)[1] = -(int)thaw_table_rows(table);
    Rf_setAttrib(frame, R_NamesSymbol, names);
    Rf_setAttrib(frame, R_RowNamesSymbol, row_names);
    Rf_setAttrib(frame, R_ClassSymbol, PROTECT(Rf_mkString("data.frame")));
    UNPROTECT(4);
    return frame;
}
