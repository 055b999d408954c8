/* One thread's connection to the log, which SQLite holds. schema.sql describes its tables. */
#pragma once

#include "server/store/task.h"

#include <sqlite3.h>

typedef struct database database;

typedef enum database_access {
    DATABASE_OWNER, /* makes the tables if there are none */
    DATABASE_WRITER,
    DATABASE_READER,
} database_access;

/* Sets the task's database, which the caller must close even after a failure. */
bool database_open(task *work, const char *folder, database_access access);
void database_close(database *opened);

/* A value for a statement's parameter. Text must outlive the query. */
typedef struct argument {
    int type; /* SQLITE_TEXT or SQLITE_FLOAT; 0 ends a list */
    const char *text;
    double number;
} argument;

/* A NULL text and a NaN both become SQL's NULL. */
#define TEXT(value) ((argument){SQLITE_TEXT, .text = (value)})
#define NUMBER(value) ((argument){SQLITE_FLOAT, .number = (double)(value)})
#define ARGUMENTS(...) ((const argument[]){__VA_ARGS__, {0}})

/* Starts a statement, to be held as OWNED(sqlite3_stmt). `sql` is a literal, and is compiled once.
 * `arguments` may be NULL. On failure the statement has no rows. */
sqlite3_stmt *query(task *work, const char *sql, const argument *arguments);

static inline void release_sqlite3_stmt(sqlite3_stmt **rows) {
    sqlite3_reset(*rows);
}

/* False at the end, and once the task has failed. */
bool next_row(task *work, sqlite3_stmt *rows);

/* NULL, or NaN, for SQL's NULL. The text lasts until the next row. */
const char *text_at_column(sqlite3_stmt *rows, int column);
double number_at_column(sqlite3_stmt *rows, int column);

bool execute(task *work, const char *sql, const argument *arguments);

/* The first cell of the answer, or 0. */
int64_t query_count(task *work, const char *sql, const argument *arguments);

/* How many writes the log holds. */
int64_t log_position(task *work);

/* Until its scope ends, the task sees the log as it stood at its first query. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration
#define STEADY_LOG(work)                                                                           \
    __attribute__((cleanup(end_steady_log), unused)) database *steady = begin_steady_log(work)
// NOLINTEND(bugprone-macro-parentheses)

database *begin_steady_log(task *work);
void end_steady_log(database **steady);

/* Undoes whatever transaction is open. */
void database_abandon(database *opened);

/* Empties the write-ahead log, which still holds deleted rows, unless it is in use. */
void database_tidy(database *opened);
