/*
 * `subagentd --inspect SUBJECT` prints, as JSON, what completion and `doctor` need to know. It reads the
 * files and the database as the daemon would, but changes nothing and needs no daemon, so it works when that
 * is down, stuck or unable to start. The subject `refs=PREFIX` gives at least the REFs that start so.
 */
#pragma once

#include "common/error.h"

bool inspect(const char *subject, GError **error);
