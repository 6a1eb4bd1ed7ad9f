#include "daemon/agent/record.h"

#include <stddef.h>
#include <string.h>

const char *const state_names[] = {"queued", "starting", "working", "blocked", "done",
                                   "failed", "stopped",  "lost",    NULL};

enum state state_from_name(const char *name)
{
    for (enum state state = 0; state_names[state]; state++)
        if (g_strcmp0(name, state_names[state]) == 0)
            return state;
    return STATE_LOST;
}

const struct field request_fields[] = {
    {"id", FIELD_STRING, "For agent.answer", FIELD_REQUIRED},
    {"kind", FIELD_STRING, NULL, FIELD_REQUIRED, CHOICES("permission", "question", "dialog", "login")},
    {"text", FIELD_STRING, NULL, FIELD_REQUIRED},
    {0},
};

const struct field record_fields[] = {
    {"id", FIELD_STRING, "A UUID", FIELD_REQUIRED},
    {"name", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"description", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"role", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"harness", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"model", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"parent", FIELD_STRING, "The agent that spawned it", FIELD_NULLABLE},
    {"group", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"state", FIELD_STRING, NULL, FIELD_REQUIRED, state_names},
    {"reason", FIELD_STRING, "A stable word for why it is in that state", FIELD_NULLABLE},
    {"message", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"request", FIELD_OBJECT, "What a blocked agent asks", FIELD_NULLABLE, NULL, request_fields},
    {"open", FIELD_BOOL, "Whether its program is running", FIELD_REQUIRED},
    {"pid", FIELD_INT, "Of its program", FIELD_NULLABLE},
    {"prompt", FIELD_INT, "The number of the prompt in progress, or of the one that ended last",
     FIELD_REQUIRED},
    {"prompts_queued", FIELD_INT, "How many wait behind that one", FIELD_REQUIRED},
    {"turns", FIELD_INT, "Model responses, over all prompts", FIELD_REQUIRED},
    {"entries", FIELD_INT, "Messages and tool calls in the conversation", FIELD_REQUIRED},
    {"tool", FIELD_STRING, "The tool call in progress", FIELD_NULLABLE},
    {"context_tokens", FIELD_INT, NULL, FIELD_NULLABLE},
    {"context_window", FIELD_INT, NULL, FIELD_NULLABLE},
    {"restarts", FIELD_INT, NULL, FIELD_REQUIRED},
    {"cwd", FIELD_PATH, "Where its program runs", FIELD_REQUIRED},
    {"worktree", FIELD_PATH, NULL, FIELD_NULLABLE},
    {"branch", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"changes", FIELD_STRING, "A summary of its unmerged changes", FIELD_NULLABLE},
    {"created_at", FIELD_INT, "Milliseconds since the epoch", FIELD_REQUIRED},
    {"updated_at", FIELD_INT, "When its state last changed", FIELD_REQUIRED},
    {0},
};

enum kind {
    INT,
    TEXT,
    JSON,
    STATE
};
enum flags {
    FIXED = 1,  /* never changes after the spawn */
    DETAIL = 2, /* is left out of a brief listing */
};

#define COLUMN(name, kind, flags) \
    { \
#name, offsetof(struct record, name), kind, flags \
    }

/* The first ones are those of record_fields, in the same order. */
static const struct column {
    const char *name;
    size_t offset;
    enum kind kind;
    unsigned flags;
} columns[] = {
    COLUMN(id, TEXT, FIXED),
    COLUMN(name, TEXT, FIXED),
    COLUMN(description, TEXT, FIXED | DETAIL),
    COLUMN(role, TEXT, FIXED),
    COLUMN(harness, TEXT, FIXED),
    COLUMN(model, TEXT, DETAIL),
    COLUMN(parent, TEXT, FIXED | DETAIL),
    COLUMN(group, TEXT, FIXED),
    COLUMN(state, STATE, 0),
    COLUMN(reason, TEXT, 0),
    COLUMN(message, TEXT, DETAIL),
    COLUMN(request, JSON, DETAIL),
    COLUMN(open, INT, DETAIL),
    COLUMN(pid, INT, DETAIL),
    COLUMN(prompt, INT, DETAIL),
    COLUMN(prompts_queued, INT, DETAIL),
    COLUMN(turns, INT, 0),
    COLUMN(entries, INT, DETAIL),
    COLUMN(tool, TEXT, 0),
    COLUMN(context_tokens, INT, 0),
    COLUMN(context_window, INT, 0),
    COLUMN(restarts, INT, DETAIL),
    COLUMN(cwd, TEXT, DETAIL),
    COLUMN(worktree, TEXT, DETAIL),
    COLUMN(branch, TEXT, DETAIL),
    COLUMN(changes, TEXT, 0),
    COLUMN(created_at, INT, FIXED),
    COLUMN(updated_at, INT, DETAIL),

    COLUMN(serial, INT, FIXED),
    COLUMN(depth, INT, FIXED),
    COLUMN(spec, JSON, FIXED),
    COLUMN(live, INT, 0),
    COLUMN(last_prompt, INT, 0),
    COLUMN(phase, INT, 0),
    COLUMN(delivered, INT, 0),
    COLUMN(prompt_turns, INT, 0),
    COLUMN(worked_ms, INT, 0),
    COLUMN(working_since, INT, 0),
    COLUMN(progress_at, INT, 0),
    COLUMN(deliveries, INT, 0),
    COLUMN(held_at, INT, 0),
    COLUMN(after, JSON, 0),
    COLUMN(requests, JSON, 0),
    COLUMN(ending, JSON, 0),
    COLUMN(launch, INT, 0),
    COLUMN(stage, INT, 0),
    COLUMN(server, INT, 0),
    COLUMN(pane, TEXT, 0),
    COLUMN(ready, INT, 0),
    COLUMN(closing, INT, 0),
    COLUMN(confirms, INT, 0),
    COLUMN(conversed, INT, 0),
    COLUMN(reopen, INT, 0),
    COLUMN(in_tree, INT, 0),
    COLUMN(surveyed, INT, 0),
    COLUMN(own_draft, INT, 0),
    COLUMN(has_background, INT, 0),
    COLUMN(not_before, INT, 0),
    COLUMN(exit, JSON, 0),
    COLUMN(crashes, JSON, 0),
    COLUMN(journal_offset, INT, 0),
    COLUMN(session_offset, INT, 0),
    COLUMN(log_size, INT, 0),
    COLUMN(output_start, INT, 0),
    COLUMN(session_id, TEXT, 0),
    COLUMN(session_file, TEXT, 0),
    COLUMN(watch_file, TEXT, 0),
    COLUMN(memo, JSON, 0),
};

enum {
    COLUMNS = G_N_ELEMENTS(columns),
    VISIBLE = G_N_ELEMENTS(record_fields) - 1
};

union value {
    int64_t number;
    char *text;
    json_object *json;
};

static union value *value_of(const struct record *record, int column)
{
    return (union value *)((char *)record + columns[column].offset);
}

/* `format` is applied to each of the first `count` columns that has none of the flags `unless`. */
static char *join_columns(const char *head, const char *format, int count, unsigned unless, const char *tail)
{
    GString *sql = g_string_new(head);
    for (int i = 0; i < count; i++) {
        if (columns[i].flags & unless)
            continue;
        g_string_append_printf(sql, format, columns[i].name, i + 1);
        g_string_append_c(sql, ',');
    }
    return g_string_free(g_string_append(g_string_truncate(sql, sql->len - 1), tail), FALSE);
}

bool record_load(struct record *record, const char *id)
{
    static char *sql;
    if (!sql)
        sql = join_columns("SELECT ", "\"%s\"", COLUMNS, 0, " FROM agents WHERE id = ?");
    g_autoptr(store_rows) row = store_query(sql, "s", id);
    if (!store_next(row))
        return false;
    for (int i = 0; i < COLUMNS; i++) {
        union value *value = value_of(record, i);
        if (columns[i].kind == TEXT)
            value->text = g_strdup(store_text(row, i));
        else if (columns[i].kind == JSON)
            value->json = json_load(store_text(row, i));
        else
            value->number = columns[i].kind == INT ? store_int(row, i) : state_from_name(store_text(row, i));
    }
    return true;
}

static void write_record(const char *sql, const struct record *record, unsigned unless)
{
    g_autoptr(store_rows) statement = store_query(sql, "s", record->id);
    for (int i = 1; i < COLUMNS && statement; i++) {
        const union value *value = value_of(record, i);
        if (columns[i].flags & unless)
            continue;
        if (columns[i].kind == INT)
            sqlite3_bind_int64(statement, i + 1, value->number);
        else if (columns[i].kind == STATE)
            sqlite3_bind_text(statement, i + 1, state_names[value->number], -1, SQLITE_STATIC);
        else if (value->text)
            sqlite3_bind_text(statement, i + 1,
                              columns[i].kind == JSON ? json_text(value->json) : value->text, -1,
                              SQLITE_STATIC);
    }
    store_write_bound(statement);
}

void record_insert(const struct record *record)
{
    static char *sql;
    if (!sql) {
        g_autofree char *names = join_columns("INSERT INTO agents (", "\"%s\"", COLUMNS, 0, ") VALUES (");
        sql = join_columns(names, "%.0s?%d", COLUMNS, 0, ")");
    }
    write_record(sql, record, 0);
}

void record_update(const struct record *record)
{
    static char *sql;
    if (!sql)
        sql = join_columns("UPDATE agents SET ", "\"%s\" = ?%d", COLUMNS, FIXED, " WHERE id = ?1");
    write_record(sql, record, FIXED);
}

static bool column_equal(const struct record *a, const struct record *b, int column)
{
    const union value *x = value_of(a, column), *y = value_of(b, column);
    if (columns[column].kind == TEXT)
        return g_strcmp0(x->text, y->text) == 0;
    return columns[column].kind == JSON ? json_object_equal(x->json, y->json) : x->number == y->number;
}

static bool columns_equal(const struct record *a, const struct record *b, int count)
{
    for (int i = 0; i < count; i++)
        if (!column_equal(a, b, i))
            return false;
    return true;
}

bool record_equal(const struct record *a, const struct record *b)
{
    return columns_equal(a, b, COLUMNS);
}

bool record_looks_equal(const struct record *a, const struct record *b)
{
    return columns_equal(a, b, VISIBLE);
}

void record_copy(struct record *to, const struct record *from)
{
    for (int i = 0; i < COLUMNS; i++) {
        union value *target = value_of(to, i);
        const union value *source = value_of(from, i);
        if (column_equal(to, from, i))
            continue;
        if (columns[i].kind == TEXT) {
            g_free(target->text);
            target->text = g_strdup(source->text);
        } else if (columns[i].kind == JSON) {
            g_clear_pointer(&target->json, json_object_put);
            if (!source->json || (columns[i].flags & FIXED))
                target->json = json_object_get(source->json);
            else
                json_object_deep_copy(source->json, &target->json, NULL);
        } else {
            target->number = source->number;
        }
    }
}

void record_clear(struct record *record)
{
    record_copy(record, &(struct record){0});
}

/* `text` is the column as SQL would give it, unless that is a number. */
static void append_member(GString *out, int column, const char *text, int64_t number)
{
    const struct field *field = &record_fields[column];
    static GString *heads[VISIBLE];
    if (!heads[column])
        g_string_printf(heads[column] = g_string_new(NULL), "%c\"%s\":", column ? ',' : '{', field->name);
    g_string_append_len(out, heads[column]->str, (gssize)heads[column]->len);
    if (field->type == FIELD_BOOL) {
        g_string_append(out, number ? "true" : "false");
    } else if (field->type == FIELD_INT) {
        char digits[24];
        sqlite3_snprintf(sizeof digits, digits, "%lld", (long long)number);
        g_string_append(out, number || !(field->flags & FIELD_NULLABLE) ? digits : "null");
    } else if (field->type == FIELD_OBJECT && text) {
        g_string_append(out, text);
    } else {
        json_append_string(out, text);
    }
}

void record_append_view(GString *out, const struct record *record)
{
    for (int i = 0; i < VISIBLE; i++) {
        const union value *value = value_of(record, i);
        if (columns[i].kind == INT)
            append_member(out, i, NULL, value->number);
        else if (columns[i].kind == STATE)
            append_member(out, i, state_names[value->number], 0);
        else
            append_member(out, i, columns[i].kind == JSON ? json_text(value->json) : value->text, 0);
    }
    g_string_append_c(out, '}');
}

char *record_select_view(bool brief, const char *rest)
{
    return join_columns("SELECT serial,", "\"%s\"", VISIBLE, brief ? DETAIL : 0, rest);
}

void record_append_row(GString *out, store_rows *row, bool brief)
{
    for (int i = 0, at = 0; i < VISIBLE; i++) {
        if (brief && (columns[i].flags & DETAIL))
            continue;
        at++;
        const char *text = columns[i].kind == INT ? NULL : store_text(row, at);
        int64_t number = columns[i].kind == INT ? store_int(row, at) : 0;
        if (text || number || !brief)
            append_member(out, i, text, number);
    }
    g_string_append_c(out, '}');
}
