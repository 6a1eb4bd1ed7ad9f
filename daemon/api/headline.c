#include "daemon/api/headline.h"

#include "daemon/events/events.h"
#include "daemon/os/loop.h"
#include "daemon/os/service.h"
#include "daemon/store/store.h"

#include <inttypes.h>

/* A burst of events is counted once. */
enum {
    SETTLE_MS = 250
};

static struct event *recount;

static void publish(evutil_socket_t fd, short what, void *data)
{
    g_autoptr(GString) agents = g_string_new(NULL);
    g_autoptr(store_rows) rows =
        store_query("SELECT count(*), state FROM agents INDEXED BY agents_current WHERE (live OR changes IS "
                    "NOT NULL) AND live GROUP BY state ORDER BY state",
                    "");
    while (store_next(rows))
        g_string_append_printf(agents, "%s%" PRId64 " %s", agents->len ? ", " : "", store_int(rows, 0),
                               store_text(rows, 1));
    g_autofree char *line =
        g_strdup_printf("Agents: %s. Jobs: %" PRId64 " running.", agents->len ? agents->str : "none open",
                        store_get_int("SELECT count(*) FROM jobs WHERE state = 'running'", ""));
    if (store_commit(NULL))
        service_set_status(line);
}

static void on_events(void)
{
    if (!evtimer_pending(recount, NULL))
        timer_set(recount, SETTLE_MS);
}

void headline_start(void)
{
    if (!service_wants_status())
        return;
    recount = evtimer_new(loop_base(), publish, NULL);
    publish(-1, 0, NULL);
    events_listen(on_events);
}
