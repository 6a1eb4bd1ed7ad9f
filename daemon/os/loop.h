/* The daemon's one event loop. */
#pragma once

#include <event2/event.h>
#include <stdint.h>

struct event_base *loop_base(void);

/*
 * Fires a timer after `ms`, in place of any time set before. With 0 it fires after the loop has polled again.
 */
void timer_set(struct event *timer, int64_t ms);
/* Calls `fn` once the current callback has returned. */
void loop_defer(void (*fn)(void *data), void *data);
