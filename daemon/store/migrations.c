#include "daemon/store/migrations.h"

#include <glib.h>

const char *const migrations[] = {
    /* 1: events and idempotency keys */
    "CREATE TABLE events (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, type TEXT NOT NULL, id TEXT NOT "
    "NULL,"
    "  data TEXT NOT NULL);"
    "CREATE TABLE keys (method TEXT, key TEXT, time INTEGER NOT NULL, result TEXT NOT NULL,"
    "  PRIMARY KEY (method, key)) WITHOUT ROWID;",
    /* 2: worktrees */
    "CREATE TABLE worktrees (id TEXT PRIMARY KEY, path TEXT NOT NULL UNIQUE, record TEXT NOT NULL);",
};

const int migration_count = G_N_ELEMENTS(migrations);
