#include "common/duration.h"
#include "ctl/cli/args.h"
#include "ctl/client/span.h"
#include "ctl/render/format.h"
#include "ctl/render/table.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* A shell prompt must not hang with the daemon. */
#define SUMMARY_PATIENCE (3 * SECOND)

enum member {
    ID,
    NAME,
    ROLE,
    HARNESS,
    GROUP,
    STATE,
    REASON,
    TOOL,
    TURNS,
    TOKENS,
    WINDOW,
    CHANGES,
    CREATED,
    JOB_REF,
    MEMBERS
};

static const char *const keys[MEMBERS + 1] = {
    "id",   "name",  "role",           "harness",        "group",   "state",      "reason",
    "tool", "turns", "context_tokens", "context_window", "changes", "created_at", "ref",
};

static const struct column columns[] = {
    {"ID"},
    {"NAME", COLUMN_SHRINKS},
    {"ROLE", COLUMN_SHRINKS | COLUMN_SPARE},
    {"HARNESS", COLUMN_SPARE},
    {"GROUP", COLUMN_SHRINKS | COLUMN_OPTIONAL | COLUMN_SPARE},
    {"STATE"},
    {"DOING", COLUMN_SHRINKS},
    {"TURNS", COLUMN_SPARE},
    {"CONTEXT", COLUMN_SPARE},
    {"CHANGES", COLUMN_SHRINKS | COLUMN_OPTIONAL},
    {"AGE"},
    {0},
};

static void add_agent(struct table *table, const struct span *agent, GStringChunk *strings, int64_t now)
{
    const char *state = span_str(agent[STATE], strings);
    char turns[24] = "";
    if (span_int(agent[TURNS]))
        snprintf(turns, sizeof turns, "%" PRId64, span_int(agent[TURNS]));
    table_add(table, STYLE_PLAIN, format_id(span_str(agent[ID], strings)).text);
    for (enum member member = NAME; member <= GROUP; member++)
        table_add(table, STYLE_PLAIN, span_str(agent[member], strings));
    table_add(table, state_find(state)->style, state);
    table_add(table, STYLE_PLAIN,
              format_doing(state, span_str(agent[REASON], strings), span_str(agent[TOOL], strings)));
    table_add(table, STYLE_PLAIN, turns);
    table_add(table, STYLE_PLAIN, format_context(span_int(agent[TOKENS]), span_int(agent[WINDOW])).text);
    table_add(table, STYLE_PLAIN, span_str(agent[CHANGES], strings));
    table_add(table, STYLE_DIM, format_age(now - span_int(agent[CREATED])).text);
}

/* In the columns of an agent, with "job" for its role and its command for what it is doing. */
static void add_job(struct table *table, const char *item, GStringChunk *strings, int64_t now)
{
    struct span job[6];
    span_pick(item, CHOICES("ref", "name", "state", "exit_code", "command", "started_at"), job);
    const char *state = span_str(job[2], strings), *command = span_str(job[4], strings);
    int64_t code = span_int(job[3]);
    g_autofree char *failure =
        code ? g_strdup_printf("exit %" PRId64 ": %s", code, command ? command : "") : NULL;
    const char *cells[] = {span_str(job[0], strings),
                           span_str(job[1], strings),
                           "job",
                           NULL,
                           NULL,
                           state,
                           failure ? failure : command,
                           NULL,
                           NULL,
                           NULL};
    G_STATIC_ASSERT(G_N_ELEMENTS(cells) == G_N_ELEMENTS(columns) - 2);
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        table_add(table, i == STATE ? format_job_style(state, code) : STYLE_PLAIN, cells[i]);
    table_add(table, STYLE_DIM, span_is_null(job[5]) ? NULL : format_age(now - span_int(job[5])).text);
}

static void print_table(const char *listing, bool ids_only)
{
    g_autoptr(table_t) table = table_new(columns);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    int64_t now = now_ms();
    for (struct span item = {0}; span_next(listing, &item);) {
        struct span agent[MEMBERS];
        span_pick(item.at, keys, agent);
        if (ids_only)
            puts(format_id(span_str(agent[agent[JOB_REF].length ? JOB_REF : ID], strings)).text);
        else if (agent[JOB_REF].length)
            add_job(table, item.at, strings, now);
        else
            add_agent(table, agent, strings, now);
    }
    if (!ids_only)
        table_print(table);
}

static void print_summary(const char *listing, bool json)
{
    g_autoptr(json_object) counts = json_object_new_object();
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    for (struct span item = {0}, state; span_next(listing, &item);) {
        span_pick(item.at, CHOICES("state"), &state);
        const char *name = span_str(state, strings);
        json_set_int(counts, name, json_int(counts, name) + 1);
    }
    g_autoptr(GString) line = g_string_new(NULL);
    for (const struct state *state = states; state->name; state++) {
        if (!json_int(counts, state->name))
            continue;
        g_string_append_printf(line, "%s%" PRId64 " ", line->len ? ", " : "", json_int(counts, state->name));
        out_styled(line, stdout, state->style, state->name);
    }
    if (json)
        out_json(counts);
    else if (line->len)
        puts(line->str);
}

/* The agents, and then the jobs as the cache has them. */
static char *fetch(const struct args *args, struct client *client, bool brief, GError **error)
{
    const char *state = args_value(args, "state");
    bool jobs_only = state && g_strv_contains(CHOICES("running", "finished"), state);
    bool with_jobs = !args_has(args, "group") && (!state || jobs_only || g_str_equal(state, "lost"));
    g_autoptr(json_object) params = args_params(args);
    json_set_bool(params, "brief", brief);
    if (!args_has(args, "summary"))
        json_set_bool(params, "settled", true);
    g_autoptr(json_object) filter = json_object_new_object();
    json_set_bool(filter, "cached", true);
    json_set_bool(filter, "recent", !args_has(args, "all"));
    json_set_str(filter, "state", state);
    if (!client_connect(client, error))
        return NULL;
    if (with_jobs)
        client_send_ahead(client, "job.list", json_object_get(filter));
    g_autofree char *agents =
        jobs_only ? g_strdup("[]") : client_list(client, "agent", json_object_get(params), NULL, error);
    if (!agents || !with_jobs)
        return g_steal_pointer(&agents);

    g_autofree char *jobs = client_list(client, "job", json_object_get(filter), NULL, error);
    if (!jobs || g_str_equal(agents, "[]"))
        return g_steal_pointer(&jobs);
    if (g_str_equal(jobs, "[]"))
        return g_steal_pointer(&agents);
    agents[strlen(agents) - 1] = ',';
    return g_strconcat(agents, jobs + 1, NULL);
}

static int run(const struct args *args, struct client *client, GError **error)
{
    bool summary = args_has(args, "summary"), quiet = args_has(args, "quiet");
    client->never_start = summary;
    if (summary)
        client->deadline = client_clock() + SUMMARY_PATIENCE;
    if (summary && !client_connect(client, NULL) && errno == ENOENT) {
        print_summary("[]", args->json);
        return 0;
    }
    g_autofree char *listing = fetch(args, client, summary || !args->json, error);
    if (!listing)
        return 1;
    if (summary)
        print_summary(listing, args->json);
    else if (args->json)
        out_json_text(listing);
    else if (quiet || strcmp(listing, "[]") != 0 || !out_is_terminal(stdout))
        print_table(listing, quiet);
    else if (args_has(args, "state") || args_has(args, "group"))
        out_hint("Nothing matches.");
    else
        out_hint("No %sagents. To start one: subagentctl spawn ROLE PROMPT",
                 args_has(args, "all") ? "" : "recent ");
    return 0;
}

const struct command list_command = {
    .name = "list",
    .synopsis = "[FLAG...]",
    .summary = "List open and recent agents and jobs",
    .details = "Agents with unmerged changes are listed however old they are. The oldest comes first.",
    .flags = FLAGS({"all", .summary = "Older ones too", "all", 'a'},
                   {"state", VALUE_TEXT, "STATE", "Only in this state", "state",
                    .choices = CHOICES("queued", "starting", "working", "blocked", "done", "failed",
                                       "stopped", "lost", "running", "finished")},
                   {"group", VALUE_GROUP, "GROUP", "Only this group", "group"},
                   {"quiet", .summary = "Print only ids", .letter = 'q'},
                   {"summary", .summary = "Print one line of counts, or nothing; never starts the daemon"}),
    .examples = EXAMPLES({"Who needs you?", "subagentctl list --state blocked"},
                         {"\"1 blocked, 3 working\" in tmux's status bar",
                          "tmux set -g status-right '#(subagentctl list --summary)'"}),
    .run = run,
};
