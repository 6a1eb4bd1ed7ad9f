#include "daemon/events/notify.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/config/config.h"
#include "daemon/events/events.h"
#include "daemon/os/child.h"
#include "daemon/os/log.h"
#include "daemon/os/loop.h"

#include <signal.h>

#define TIME_LIMIT (10 * SECOND)
enum {
    VALUE_CHARS = 300
};

static int64_t cursor;
static bool running;
static struct child *child;
static struct event *deadline;

static bool find_next(const struct event_row *event, void *found)
{
    g_autoptr(json_object) subject = g_str_has_suffix(event->type, ".state") ? json_load(event->data) : NULL;
    const char *state = json_str(subject, "state");
    if (!state || !g_strv_contains(CHOICES("done", "failed", "blocked", "finished", "lost"), state))
        return true;
    json_set_str(subject, "id", event->id);
    if (!json_str(subject, "name"))
        json_set_str(subject, "name", event->id);
    *(json_object **)found = g_steal_pointer(&subject);
    return false;
}

static gboolean replace(const GMatchInfo *match, GString *word, void *subject)
{
    g_autofree char *key = g_match_info_fetch(match, 1);
    const char *value = json_object_get_string(json_get(subject, key));
    g_autofree char *shown = text_summary(value ? value : "", VALUE_CHARS);
    /* An agent's text must not become an option. */
    g_string_append_printf(word, "%s%s", !word->len && *shown == '-' ? " " : "", shown);
    return FALSE;
}

static void run_next(void);

static void on_done(const struct child_result *result, void *data)
{
    if (result->status)
        log_warning("the notify command ended with status %d: %s", result->status, result->err->str);
    evtimer_del(deadline);
    running = false;
    run_next();
}

static void run_next(void)
{
    json_object *template = json_get(config(), "notify");
    g_autoptr(json_object) subject = NULL;
    if (!json_count(template))
        cursor = events_last_seq();
    else if (!running)
        events_read(&cursor, find_next, &subject);
    if (!subject)
        return;

    g_autoptr(GRegex) placeholder =
        g_regex_new("{(id|name|state|reason|message|role|harness|group|host|exit_code)}", 0, 0, NULL);
    g_auto(GStrv) argv = json_to_strv(template);
    for (char **word = argv; *word; word++) {
        g_autofree char *before = *word;
        *word = g_regex_replace_eval(placeholder, before, -1, 0, 0, replace, subject, NULL);
    }
    running = true;
    if ((child = child_run(&(struct command){.argv = (const char *const *)argv}, on_done, NULL)))
        timer_set(deadline, TIME_LIMIT);
}

static void on_deadline(evutil_socket_t fd, short what, void *data)
{
    child_kill(child, SIGKILL);
}

void notify_start(void)
{
    cursor = events_last_seq();
    deadline = evtimer_new(loop_base(), on_deadline, NULL);
    events_listen(run_next);
}
