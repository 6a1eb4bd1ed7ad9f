#include "daemon/os/loop.h"

#include <glib.h>

struct deferred {
    void (*fn)(void *data);
    void *data;
};

struct event_base *loop_base(void)
{
    static struct event_base *base;
    if (!base)
        base = event_base_new();
    return base;
}

void timer_set(struct event *timer, int64_t ms)
{
    ms = MAX(ms, 0);
    evtimer_add(timer, &((struct timeval){.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000}));
}

static void run_deferred(evutil_socket_t fd, short what, void *data)
{
    g_autofree struct deferred *deferred = data;
    deferred->fn(deferred->data);
}

void loop_defer(void (*fn)(void *data), void *data)
{
    struct deferred *deferred = g_new(struct deferred, 1);
    *deferred = (struct deferred){fn, data};
    event_base_once(loop_base(), -1, EV_TIMEOUT, run_deferred, deferred, NULL);
}
