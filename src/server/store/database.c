#include "server/store/database.h"

#include <errno.h>
#include <limits.h>
#include <math.h>

enum {
    APPLICATION_ID = 1952997751,
    SCHEMA_VERSION = 1,
    MOST_STATEMENTS = 64,
    PATIENCE_MILLISECONDS = 5000,
    CHECKPOINT_STEP = 2000, /* pages of the write-ahead log */
};

extern const char server_schema[];

struct database {
    sqlite3 *connection;
    int checkpoint_at;
    int count;
    struct compiled {
        const char *sql;
        sqlite3_stmt *statement;
    } statements[MOST_STATEMENTS];
};

static bool check(task *work, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) {
        return !work->failure;
    }
    sqlite3 *connection = work->database->connection;
    if (code == SQLITE_FULL || (code == SQLITE_IOERR && means_no_room(errno))) {
        return FAIL(work, DISK_FULL, "the disk is full, so nothing was stored");
    }
    return FAIL(work, BROKEN, "%s: %s", sqlite3_db_filename(connection, NULL),
                sqlite3_errmsg(connection));
}

static sqlite3_stmt *compile(task *work, const char *sql) {
    database *own = work->database;
    int at = 0;
    while (at < own->count && own->statements[at].sql != sql) {
        at++;
    }
    if (at == own->count) {
        sqlite3_stmt *made = NULL;
        int code = at < MOST_STATEMENTS ? sqlite3_prepare_v2(own->connection, sql, -1, &made, NULL)
                                        : SQLITE_NOMEM;
        if (code != SQLITE_OK) {
            check(work, code);
            return NULL;
        }
        own->statements[own->count++] = (struct compiled){sql, made};
    }
    return own->statements[at].statement;
}

sqlite3_stmt *query(task *work, const char *sql, const argument *arguments) {
    sqlite3_stmt *rows = work->failure ? NULL : compile(work, sql);
    for (int at = 0; rows && arguments && arguments[at].type; at++) {
        check(work, arguments[at].type == SQLITE_TEXT
                        ? sqlite3_bind_text(rows, at + 1, arguments[at].text, -1, SQLITE_STATIC)
                        : sqlite3_bind_double(rows, at + 1, arguments[at].number));
    }
    return rows;
}

bool next_row(task *work, sqlite3_stmt *rows) {
    NEED(!work->failure);
    int code = sqlite3_step(rows);
    return check(work, code) && code == SQLITE_ROW;
}

const char *text_at_column(sqlite3_stmt *rows, int column) {
    return (const char *)sqlite3_column_text(rows, column);
}

double number_at_column(sqlite3_stmt *rows, int column) {
    return sqlite3_column_type(rows, column) == SQLITE_NULL ? NAN
                                                            : sqlite3_column_double(rows, column);
}

int64_t query_count(task *work, const char *sql, const argument *arguments) {
    OWNED(sqlite3_stmt) rows = query(work, sql, arguments);
    return next_row(work, rows) ? sqlite3_column_int64(rows, 0) : 0;
}

bool execute(task *work, const char *sql, const argument *arguments) {
    query_count(work, sql, arguments);
    return !work->failure;
}

int64_t log_position(task *work) {
    return query_count(work, "SELECT position FROM log", NULL);
}

database *begin_steady_log(task *work) {
    bool is_free = sqlite3_get_autocommit(work->database->connection);
    return is_free && execute(work, "BEGIN", NULL) ? work->database : NULL;
}

void end_steady_log(database **steady) {
    if (*steady) {
        database_abandon(*steady);
    }
}

void database_abandon(database *opened) {
    task own = {.database = opened};
    if (!sqlite3_get_autocommit(opened->connection)) {
        execute(&own, "ROLLBACK", NULL);
    }
}

/* Waits only a moment for readers, since writers wait meanwhile. */
static bool checkpoint(database *own, int mode) {
    sqlite3_busy_timeout(own->connection, 10);
    int code = sqlite3_wal_checkpoint_v2(own->connection, NULL, mode, NULL, NULL);
    sqlite3_busy_timeout(own->connection, PATIENCE_MILLISECONDS);
    return code == SQLITE_OK;
}

void database_tidy(database *opened) {
    checkpoint(opened, SQLITE_CHECKPOINT_TRUNCATE);
}

/* Readers never all pause by themselves, so the write-ahead log would never start over. */
static int after_commit(void *shared, sqlite3 *connection, const char *name, int pages) {
    (void)connection;
    (void)name;
    database *own = shared;
    if (pages >= own->checkpoint_at) {
        own->checkpoint_at =
            (checkpoint(own, SQLITE_CHECKPOINT_RESTART) ? 0 : pages) + CHECKPOINT_STEP;
    }
    return SQLITE_OK;
}

static bool run_script(task *work, const char *sql) {
    return check(work, sqlite3_exec(work->database->connection, sql, NULL, NULL, NULL));
}

static bool check_schema(task *work, const char *path, database_access access) {
    bool is_empty = query_count(work, "SELECT count(*) FROM sqlite_master", NULL) == 0;
    if (is_empty && access == DATABASE_OWNER && !work->failure) {
        NEED(run_script(work, "PRAGMA journal_mode = WAL; BEGIN"));
        NEED(run_script(work, server_schema) && run_script(work, "COMMIT"));
    }
    long long version = query_count(work, "PRAGMA user_version", NULL);
    if (query_count(work, "PRAGMA application_id", NULL) != APPLICATION_ID) {
        return FAIL(work, BROKEN, "%s is not a database of thaw's", path);
    }
    if (version > SCHEMA_VERSION) {
        return FAIL(work, BROKEN, "%s has schema version %lld, and this thaw reads up to %d", path,
                    version, SCHEMA_VERSION);
    }
    /* A backup made by VACUUM INTO comes back in another mode. */
    return access != DATABASE_OWNER || run_script(work, "PRAGMA journal_mode = WAL");
}

bool database_open(task *work, const char *folder, database_access access) {
    static const int modes[] = {[DATABASE_OWNER] = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                                [DATABASE_WRITER] = SQLITE_OPEN_READWRITE,
                                [DATABASE_READER] = SQLITE_OPEN_READONLY};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/log.sqlite", folder);
    database *own = work->database = allocate(work, sizeof *own);
    NEED(own);
    if (sqlite3_open_v2(path, &own->connection, modes[access] | SQLITE_OPEN_NOMUTEX, NULL)) {
        return FAIL(work, BROKEN, "%s: %s", path, sqlite3_errmsg(own->connection));
    }
    sqlite3_busy_timeout(own->connection, PATIENCE_MILLISECONDS);
    /* With its working files left in place, the database opens on a full disk. */
    sqlite3_file_control(own->connection, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    own->checkpoint_at = CHECKPOINT_STEP;
    sqlite3_wal_hook(own->connection, after_commit, own);
    return check_schema(work, path, access) &&
           run_script(work, "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
                            "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 33554432");
}

void database_close(database *opened) {
    if (opened) {
        for (int at = 0; at < opened->count; at++) {
            sqlite3_finalize(opened->statements[at].statement);
        }
        sqlite3_close(opened->connection);
        free(opened);
    }
}
