#include "daemon/events/events.h"

#include "common/duration.h"
#include "daemon/os/loop.h"
#include "daemon/store/store.h"

enum {
    EVENTS_KEPT = 100000,
    PRUNE_EVERY = 256
};

static void (*listeners[8])(void);
static size_t listener_count;
static bool wake_pending;

static void wake_listeners(void *data)
{
    wake_pending = false;
    for (size_t i = 0; i < listener_count; i++)
        listeners[i]();
}

void events_record(const char *type, const char *id, const char *data)
{
    static unsigned recorded;
    store_write("INSERT INTO events (time, type, id, data) VALUES (?, ?, ?, ?)", "isss", now_ms(), type, id,
                data);
    if (++recorded % PRUNE_EVERY == 0)
        store_write("DELETE FROM events WHERE seq <= ?", "i", events_last_seq() - EVENTS_KEPT);
    if (!wake_pending)
        loop_defer(wake_listeners, NULL);
    wake_pending = true;
}

int64_t events_last_seq(void)
{
    return store_get_int("SELECT max(seq) FROM events", "");
}

int64_t events_last_of(const char *id, int64_t since)
{
    int64_t last = store_get_int("SELECT seq FROM events WHERE seq > ? AND id = ? ORDER BY seq DESC LIMIT 1",
                                 "is", since, id);
    return last ? last : MAX(since, store_get_int("SELECT min(seq) FROM events", "") - 1);
}

void events_read(int64_t *cursor, bool (*visit)(const struct event_row *event, void *data), void *data)
{
    g_autoptr(store_rows) rows =
        store_query("SELECT seq, time, type, id, data FROM events WHERE seq > ? ORDER BY seq", "i", *cursor);
    for (bool more = true; more && store_next(rows);) {
        struct event_row event = {store_int(rows, 0), store_int(rows, 1), store_text(rows, 2),
                                  store_text(rows, 3), store_text(rows, 4)};
        more = visit(&event, data);
        *cursor = event.seq;
    }
}

void events_listen(void (*wake)(void))
{
    g_assert(listener_count < G_N_ELEMENTS(listeners));
    listeners[listener_count++] = wake;
}

void events_expire(int64_t before)
{
    /* Only from the front, which spares reading the rest. */
    int64_t first_kept =
        store_get_int("SELECT seq FROM events WHERE time >= ? ORDER BY seq LIMIT 1", "i", before);
    store_write("DELETE FROM events WHERE seq < ?", "i", first_kept ? first_kept : events_last_seq());
}
