#include "common/duration.h"
#include "ctl/cli/access.h"
#include "ctl/cli/args.h"
#include "ctl/client/span.h"
#include "ctl/render/format.h"
#include "ctl/render/table.h"

static void print_table(const char *jobs, bool refs_only)
{
    enum {
        REF,
        NAME,
        STATE,
        CODE,
        SIZE,
        STARTED,
        COMMAND,
        MEMBERS
    };
    static const struct column columns[] = {
        {"JOB"},
        {"NAME", COLUMN_SHRINKS | COLUMN_OPTIONAL},
        {"STATE"},
        {"EXIT"},
        {"OUTPUT"},
        {"AGE"},
        {"COMMAND", COLUMN_SHRINKS},
        {0},
    };
    g_autoptr(table_t) table = table_new(columns);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    int64_t now = now_ms();
    for (struct span item = {0}, job[MEMBERS]; span_next(jobs, &item);) {
        span_pick(item.at,
                  CHOICES("ref", "name", "state", "exit_code", "output_size", "started_at", "command"), job);
        if (refs_only) {
            puts(span_str(job[REF], strings));
            continue;
        }
        const char *state = span_str(job[STATE], strings);
        table_add(table, STYLE_PLAIN, span_str(job[REF], strings));
        table_add(table, STYLE_PLAIN, span_str(job[NAME], strings));
        table_add(table, format_job_style(state, span_int(job[CODE])), state);
        table_add(table, STYLE_PLAIN,
                  span_is_null(job[CODE])
                      ? NULL
                      : g_string_chunk_insert_len(strings, job[CODE].at, (gssize)job[CODE].length));
        table_add(table, STYLE_PLAIN, format_size(span_int(job[SIZE])).text);
        table_add(table, STYLE_DIM,
                  span_is_null(job[STARTED]) ? NULL : format_age(now - span_int(job[STARTED])).text);
        table_add(table, STYLE_PLAIN, span_str(job[COMMAND], strings));
    }
    if (!refs_only)
        table_print(table);
}

/* Returns whether every host is up to date. */
static bool tell_ages(json_object *hosts, bool quiet)
{
    bool fresh = true;
    JSON_EACH (host, hosts) {
        int64_t listed_at = json_int(host, "listed_at");
        g_autofree char *age = listed_at
                                   ? g_strdup_printf("listed %s ago", format_age(now_ms() - listed_at).text)
                                   : g_strdup("not listed yet");
        if (json_flag(host, "stale"))
            out_complain("%s is stale (%s): %s", json_str(host, "host"), age, json_str(host, "error"));
        else if (!quiet)
            out_complain("%s: %s", json_str(host, "host"), age);
        fresh &= !json_flag(host, "stale");
    }
    return fresh;
}

/* A password is meant for one host, so it is asked for only when one is named. */
static bool gets_password(const struct args *args, const char *listing)
{
    if (!args_has(args, "refresh") || !args_has(args, "on"))
        return false;
    struct span found;
    span_pick(listing, CHOICES("hosts"), &found);
    g_autoptr(json_object) hosts = span_load(found);
    json_object *host = json_at(hosts, 0);
    return json_flag(host, "needs_password") &&
           access_read_password(json_str(host, "host"), json_str(host, "error"));
}

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autofree char *listing = NULL;
    do {
        json_object *params = args_params(args);
        access_add(params);
        g_free(listing);
        listing = client_ask_text(client, "job.list", params, error);
    } while (listing && gets_password(args, listing));
    if (!listing)
        return 1;
    enum {
        JOBS,
        HOSTS,
        EXPIRED
    };
    struct span part[3];
    span_pick(listing, CHOICES("jobs", "hosts", "expired"), part);
    g_autofree char *jobs = g_strndup(part[JOBS].at, part[JOBS].length);
    g_autoptr(json_object) hosts = span_load(part[HOSTS]);
    g_autoptr(json_object) expired = span_load(part[EXPIRED]);

    bool quiet = args_has(args, "quiet"), refresh = args_has(args, "refresh");
    if (args->json)
        out_json_text(jobs);
    else if (quiet || !g_str_equal(jobs, "[]") || !out_is_terminal(stdout))
        print_table(jobs, quiet);
    else
        out_hint("No jobs. To start one: subagentctl run [--on HOST] -- COMMAND");
    JSON_EACH (ref, expired)
        out_complain("removed %s, which has expired", json_object_get_string(ref));
    bool fresh = tell_ages(hosts, quiet || refresh || args->json);
    return fresh || !refresh ? 0 : EXIT_UNREACHABLE;
}

const struct command jobs_command = {
    .name = "jobs",
    .synopsis = "[--on HOST] [FLAG...]",
    .summary = "List jobs from the cache, with its age",
    .details =
        "It answers at once and refreshes the cache in the background; only a host's first listing waits "
        "for the host. A refresh also removes the jobs whose retention is over.",
    .flags = FLAGS({"on", VALUE_HOST, "HOST", "Only this host; by default all that have jobs", "host"},
                   {"refresh", .summary = "Ask the hosts first, and exit 7 if one is stale", "refresh", 'r'},
                   {"state", VALUE_TEXT, "STATE", "Only in this state", "state",
                    .choices = CHOICES("running", "finished", "lost")},
                   {"quiet", .summary = "Print only references", .letter = 'q'}),
    .examples =
        EXAMPLES({"What is running there?", "subagentctl jobs --on buildbox --refresh --state running"}),
    .run = run,
};
