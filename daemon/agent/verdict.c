#include "daemon/agent/verdict.h"

#include <signal.h>
#include <string.h>

enum {
    MAX_RESTARTS = 3
};

static bool says(const char *words, const char *pattern)
{
    return words && g_regex_match_simple(pattern, words, G_REGEX_CASELESS, 0);
}

/* Errors that a restart would only repeat. */
static const char *lasting_error(const char *words)
{
    if (says(words, "usage limit|rate.limit|quota|credit balance|limit (reached|exceeded)"))
        return "quota";
    if (says(words, "not logged in|please (log|sign).?in|run /login|invalid api.key|unauthori[sz]ed|"
                    "authentication (failed|error)"))
        return "auth";
    return NULL;
}

static struct verdict plain(enum state state, const char *reason, const char *message)
{
    return (struct verdict){false, state, reason, g_strdup(message)};
}

static char *describe(const struct departure *departure, const char *suffix)
{
    GString *text = g_string_new(NULL);
    int signal = (int)json_int(departure->exit, "signal");
    if (signal)
        g_string_printf(text, "killed by signal %d (SIG%s)", signal,
                        sigabbrev_np(signal) ? sigabbrev_np(signal) : "RT");
    else if (json_get(departure->exit, "code"))
        g_string_printf(text, "exited with status %d", (int)json_int(departure->exit, "code"));
    else
        g_string_append(text, json_is(departure->exit, "cause", "unstarted") ? "did not start"
                                                                             : "its runner was killed");
    g_string_append(text, suffix);
    if (departure->words && *departure->words)
        g_string_append_printf(text, ":\n%s", departure->words);
    return g_string_free(text, FALSE);
}

static struct verdict failure(const struct departure *departure, const char *reason, const char *suffix)
{
    return (struct verdict){false, STATE_FAILED, reason, describe(departure, suffix)};
}

struct verdict verdict_judge(const struct departure *departure)
{
    json_object *exit = departure->exit;
    bool own_accord = !json_str(exit, "cause");
    bool has_code = own_accord && json_get(exit, "code"), clean = has_code && json_int(exit, "code") == 0;
    bool by_person = json_is(exit, "cause", "hangup") || json_is(exit, "cause", "asked");

    if (departure->ends_on_exit && has_code)
        return clean ? plain(STATE_DONE, NULL, NULL) : failure(departure, "exit_code", "");
    if (departure->asked)
        return plain(STATE_STOPPED, "stopped", NULL);
    if (departure->stranded && !own_accord)
        return plain(STATE_LOST, "gone", "its tmux server or the machine went down; resume it to go on");
    if (by_person)
        return plain(STATE_STOPPED, "closed", "its window was closed");
    if (own_accord && json_int(exit, "signal") == SIGINT)
        return plain(STATE_STOPPED, "interrupted", NULL);
    const char *lasting = has_code && !clean ? lasting_error(departure->words) : NULL;
    if (lasting)
        return failure(departure, lasting, "");
    if (!departure->ready)
        return failure(departure, "startup", has_code ? " before it was ready" : "");

    bool wanted = g_strcmp0(departure->policy, "permanent") == 0 ||
                  (!clean && g_strcmp0(departure->policy, "temporary") != 0);
    if (!wanted || !departure->resumable)
        return clean ? plain(STATE_STOPPED, "exited", "the program quit before it finished")
                     : failure(departure, "crashed", "");
    if (departure->recent_restarts >= MAX_RESTARTS)
        return failure(departure, "crashed", ", after three restarts in five minutes");
    struct verdict verdict = failure(departure, "restarting", "");
    verdict.restart = true;
    return verdict;
}
