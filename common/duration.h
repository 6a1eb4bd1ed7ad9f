/* Times are milliseconds: durations, and instants since the Unix epoch. */
#pragma once

#include "common/error.h"

#include <stdint.h>

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

int64_t now_ms(void);

/* Reads "500ms", "90s", "1.5h", "1h30m" or "0". A bare number is refused, since its unit would be a guess. */
bool duration_parse(const char *text, int64_t *ms, GError **error);
/* The largest unit that fits, rounded down: "2m". */
char *duration_format(int64_t ms);

/* Reads an ISO 8601 instant with its zone, as session files have them. 0 for NULL or anything else. */
int64_t instant_parse(const char *text);
