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
    /* 3: agents and their prompts */
    "CREATE TABLE agents (serial INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL,"
    "  description TEXT, role TEXT, harness TEXT, model TEXT, parent TEXT, \"group\" TEXT,"
    "  state TEXT NOT NULL, reason TEXT, message TEXT, request TEXT, open INTEGER, pid INTEGER,"
    "  prompt INTEGER, prompts_queued INTEGER, turns INTEGER, entries INTEGER, tool TEXT,"
    "  context_tokens INTEGER, context_window INTEGER, restarts INTEGER, cwd TEXT, worktree TEXT,"
    "  branch TEXT, changes TEXT, created_at INTEGER, updated_at INTEGER, live INTEGER, depth INTEGER,"
    "  last_prompt INTEGER, phase INTEGER, delivered INTEGER, prompt_turns INTEGER, worked_ms INTEGER,"
    "  working_since INTEGER, progress_at INTEGER, deliveries INTEGER, held_at INTEGER, after TEXT,"
    "  requests TEXT, ending TEXT, launch INTEGER, stage INTEGER, server INTEGER, pane TEXT,"
    "  ready INTEGER, closing INTEGER, confirms INTEGER, conversed INTEGER, reopen INTEGER,"
    "  in_tree INTEGER, surveyed INTEGER,"
    "  own_draft INTEGER, has_background INTEGER, not_before INTEGER, exit TEXT, crashes TEXT,"
    "  journal_offset INTEGER, session_offset INTEGER, log_size INTEGER, output_start INTEGER,"
    "  session_id TEXT, session_file TEXT, watch_file TEXT, memo TEXT, spec TEXT NOT NULL);"
    "CREATE INDEX agents_name ON agents (name);"
    "CREATE INDEX agents_parent ON agents (parent) WHERE parent IS NOT NULL;"
    "CREATE INDEX agents_group ON agents (\"group\") WHERE \"group\" IS NOT NULL;"
    "CREATE INDEX agents_worktree ON agents (worktree) WHERE worktree IS NOT NULL;"
    "CREATE INDEX agents_current ON agents (serial) WHERE live OR changes IS NOT NULL;"
    "CREATE INDEX agents_age ON agents (updated_at) WHERE NOT live;"
    "CREATE INDEX agents_state ON agents (state);"
    "CREATE TABLE prompts (agent INTEGER, number INTEGER, state TEXT NOT NULL, reason TEXT, message TEXT,"
    "  delivered INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (agent, number)) WITHOUT ROWID;"
    /* Rows of their own, since SQLite rewrites a whole row to change any of it. */
    "CREATE TABLE texts (agent INTEGER NOT NULL, number INTEGER NOT NULL, is_answer INTEGER NOT NULL,"
    "  text TEXT NOT NULL, PRIMARY KEY (agent, number, is_answer));",
    /* 4: the cache of jobs */
    "CREATE TABLE jobs (host TEXT, id TEXT, name TEXT, state TEXT NOT NULL, started_at INTEGER NOT NULL,"
    "  added_at INTEGER NOT NULL, changed_at INTEGER NOT NULL, record TEXT NOT NULL,"
    "  PRIMARY KEY (host, id)) WITHOUT ROWID;"
    "CREATE INDEX jobs_name ON jobs (name) WHERE name IS NOT NULL;"
    "CREATE INDEX jobs_id ON jobs (id);"
    "CREATE INDEX jobs_recent ON jobs (host, changed_at);"
    "CREATE INDEX jobs_running ON jobs (host) WHERE state = 'running';"
    "CREATE TABLE job_listings (host TEXT PRIMARY KEY, time INTEGER NOT NULL) WITHOUT ROWID;",
};

const int migration_count = G_N_ELEMENTS(migrations);
