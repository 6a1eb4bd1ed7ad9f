#include "daemon/store/store.h"

#include "common/file.h"
#include "common/text.h"
#include "daemon/os/loop.h"
#include "daemon/store/migrations.h"

#include <fcntl.h>

enum {
    DUE_PAGES = 100,
    OVERDUE_PAGES = 200,
    LULL_MS = 20
};

static sqlite3 *db;
static struct event *checkpoint_timer;
/* SQLite does not tell the name of a file that it could not open. */
static char *db_path;
static GHashTable *statements;
static GError *failure;

static bool damaged(const char *cause)
{
    return fail(&failure, ERR_STORAGE,
                "%s is damaged (%s); agents keep running and nothing was deleted. Restore it from a backup "
                "or with sqlite3's .recover, or move it aside to start afresh",
                db_path, cause);
}

static bool check(int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return true;
    if (failure)
        return false;
    const char *cause = sqlite3_errmsg(db);
    if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB)
        return damaged(cause);
    if (result == SQLITE_IOERR || result == SQLITE_CANTOPEN)
        return fail(&failure, ERR_STORAGE, "%s: %s (%s)", db_path, cause,
                    g_strerror(sqlite3_system_errno(db)));
    return fail(&failure, ERR_STORAGE, "%s: %s", db_path, cause);
}

static void bind_all(sqlite3_stmt *statement, const char *types, va_list args)
{
    for (int i = 1; *types; types++, i++) {
        if (*types == 'i') {
            check(sqlite3_bind_int64(statement, i, va_arg(args, int64_t)));
        } else if (*types == 'd') {
            check(sqlite3_bind_int(statement, i, va_arg(args, int)));
        } else if (*types == 'j') {
            json_object *value = va_arg(args, json_object *);
            check(sqlite3_bind_text(statement, i, value ? json_text(value) : NULL, -1, SQLITE_TRANSIENT));
        } else {
            check(sqlite3_bind_text(statement, i, va_arg(args, const char *), -1, SQLITE_TRANSIENT));
        }
    }
}

static sqlite3_stmt *prepare(const char *sql, const char *types, va_list args)
{
    sqlite3_stmt *statement = g_hash_table_lookup(statements, sql);
    if (!statement) {
        if (!check(sqlite3_prepare_v3(db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL)))
            return NULL;
        g_hash_table_insert(statements, (void *)sql, statement);
    }
    bind_all(statement, types, args);
    return statement;
}

#define PREPARE(statement, sql, types) \
    va_list args; \
    va_start(args, types); \
    g_autoptr(store_rows) statement = prepare(sql, types, args); \
    va_end(args)

store_rows *store_query(const char *sql, const char *types, ...)
{
    PREPARE(rows, sql, types);
    return g_steal_pointer(&rows);
}

bool store_next(store_rows *rows)
{
    int result = rows ? sqlite3_step(rows) : SQLITE_DONE;
    return check(result) && result == SQLITE_ROW;
}

const char *store_text(store_rows *rows, int column)
{
    return (const char *)sqlite3_column_text(rows, column);
}

int64_t store_int(store_rows *rows, int column)
{
    return sqlite3_column_int64(rows, column);
}

void store_finish(store_rows *rows)
{
    sqlite3_reset(rows);
    sqlite3_clear_bindings(rows);
}

int64_t store_get_int(const char *sql, const char *types, ...)
{
    PREPARE(rows, sql, types);
    return store_next(rows) ? store_int(rows, 0) : 0;
}

char *store_get_text(const char *sql, const char *types, ...)
{
    PREPARE(rows, sql, types);
    return store_next(rows) ? g_strdup(store_text(rows, 0)) : NULL;
}

char **store_get_strings(const char *sql, const char *types, ...)
{
    PREPARE(rows, sql, types);
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    while (store_next(rows))
        g_strv_builder_add(strings, store_text(rows, 0));
    return g_strv_builder_end(strings);
}

GString *store_read_part(const char *table, const char *column, int64_t rowid, int64_t from, size_t size)
{
    sqlite3_blob *value;
    if (!check(sqlite3_blob_open(db, "main", table, column, rowid, 0, &value)))
        return NULL;
    int64_t length = CLAMP(sqlite3_blob_bytes(value) - from, 0, (int64_t)size);
    GString *part = g_string_set_size(g_string_new(NULL), (size_t)length);
    if (length && !check(sqlite3_blob_read(value, part->str, (int)length, (int)from)))
        g_string_free(g_steal_pointer(&part), TRUE);
    sqlite3_blob_close(value);
    return part;
}

void store_write_bound(store_rows *statement)
{
    if (!failure && sqlite3_get_autocommit(db))
        store_get_int("BEGIN IMMEDIATE", "");
    if (!failure)
        store_next(statement);
}

void store_write(const char *sql, const char *types, ...)
{
    PREPARE(statement, sql, types);
    store_write_bound(statement);
}

bool store_failed(void)
{
    return failure != NULL;
}

void store_rollback(void)
{
    if (!sqlite3_get_autocommit(db))
        store_get_int("ROLLBACK", "");
}

bool store_commit(GError **error)
{
    if (!failure && !sqlite3_get_autocommit(db))
        store_get_int("COMMIT", "");
    if (!failure)
        return true;
    store_rollback();
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static void run_script(const char *sql)
{
    if (!failure)
        check(sqlite3_exec(db, sql, NULL, NULL, NULL));
}

void store_shrink(void)
{
    sqlite3_exec(db, "PRAGMA incremental_vacuum", NULL, NULL, NULL);
}

static int64_t read_format(const char *path)
{
    int64_t version = store_get_int("PRAGMA user_version", "");
    if (!failure && (version < 0 || version > migration_count))
        fail(&failure, ERR_STORAGE, "%s has format %d, from a newer subagentd; this one reads up to %d", path,
             (int)version, migration_count);
    return version;
}

static void migrate(const char *path)
{
    int64_t version = read_format(path);
    if (failure || version == migration_count)
        return;
    g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %d", migration_count);
    run_script("BEGIN IMMEDIATE");
    for (; version < migration_count; version++)
        run_script(migrations[version]);
    run_script(stamp);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static void checkpoint(evutil_socket_t fd, short what, void *data)
{
    sqlite3_wal_checkpoint(db, NULL);
}

/* A checkpoint syncs, so it waits for a lull. It holds up the loop for longer the more there is to write, so
 * not for ever. */
static int on_logged(void *data, sqlite3 *unused, const char *name, int pages)
{
    if (pages >= OVERDUE_PAGES)
        event_active(checkpoint_timer, EV_TIMEOUT, 0);
    else if (pages >= DUE_PAGES)
        timer_set(checkpoint_timer, LULL_MS);
    return SQLITE_OK;
}

static void connect_to(const char *path, int mode)
{
    text_set(&db_path, path);
    statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    check(sqlite3_open_v2(path, &db, mode | SQLITE_OPEN_NOMUTEX, NULL));
    run_script("PRAGMA busy_timeout = 100");
}

bool store_open(const char *path, GError **error)
{
    /* SQLite would make the file readable by others, and gives its write-ahead log the same mode. */
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    fd_close(&fd);
    connect_to(path, SQLITE_OPEN_READWRITE);
    run_script("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;"
               "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512; PRAGMA journal_size_limit = 4194304");
    checkpoint_timer = evtimer_new(loop_base(), checkpoint, NULL);
    if (!failure)
        sqlite3_wal_hook(db, on_logged, NULL);
    migrate(path);
    return store_commit(error);
}

bool store_open_to_read(const char *path, GError **error)
{
    connect_to(path, SQLITE_OPEN_READONLY);
    read_format(path);
    return store_commit(error);
}

bool store_verify(GError **error)
{
    g_autofree char *verdict = store_get_text("PRAGMA quick_check(1)", "");
    if (verdict && !g_str_equal(verdict, "ok"))
        damaged(verdict);
    return store_commit(error);
}

void store_close(void)
{
    g_clear_pointer(&checkpoint_timer, event_free);
    g_clear_pointer(&statements, g_hash_table_unref);
    sqlite3_close(g_steal_pointer(&db));
}
