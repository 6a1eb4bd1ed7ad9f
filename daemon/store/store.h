/*
 * The SQLite database. A write opens a transaction, and store_commit ends it. The first failure of any
 * statement is remembered and later writes are skipped, so callers check once, at the commit. No transaction
 * stays open while the loop polls.
 *
 * Statements are prepared once and found again by address, so `sql` must be a constant. `types` has one
 * letter for each parameter: s (string or NULL), i (int64_t), d (int or bool), j (json_object or NULL).
 */
#pragma once

#include "common/json.h"

#include <sqlite3.h>

bool store_open(const char *path, GError **error);
/* Beside a daemon that may be running: makes, migrates and changes nothing. */
bool store_open_to_read(const char *path, GError **error);
/* Reads the whole database, looking for damage. */
bool store_verify(GError **error);
void store_close(void);

/* `g_autoptr(store_rows) rows = store_query(...); while (store_next(rows)) ...`. One run of an `sql` at a
 * time. */
typedef sqlite3_stmt store_rows;
store_rows *store_query(const char *sql, const char *types, ...);
bool store_next(store_rows *rows);
const char *store_text(store_rows *rows, int column);
int64_t store_int(store_rows *rows, int column);
void store_finish(store_rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(store_rows, store_finish)

/* The first column of the first row, or 0 and NULL without one. The text is the caller's to free. */
int64_t store_get_int(const char *sql, const char *types, ...);
char *store_get_text(const char *sql, const char *types, ...);
/* The first column of every row. Free with g_strfreev. */
char **store_get_strings(const char *sql, const char *types, ...);
/* Up to `size` bytes of one value, without loading the rest. NULL on failure. */
GString *store_read_part(const char *table, const char *column, int64_t rowid, int64_t from, size_t size);

void store_write(const char *sql, const char *types, ...);
/* For a statement from store_query whose parameters the caller has bound. */
void store_write_bound(store_rows *statement);
/* Commits, or rolls back and reports the first failure since the last call, be it of a read or a write. */
bool store_commit(GError **error);
/* Whether a statement has failed since the last commit, so that finding no row proves nothing. */
bool store_failed(void);
void store_rollback(void);

/* Gives free pages back to the file system. */
void store_shrink(void);
