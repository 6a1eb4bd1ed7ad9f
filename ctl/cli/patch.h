/*
 * Has git show the result of agent.diff, with the user's pager, colours and diff settings. On a terminal,
 * control characters in the files are spelled out, as ^[, since they could hide a change from its reviewer.
 */
#pragma once

#include "common/json.h"

bool patch_show(json_object *diff, bool stat, bool paged, GError **error);
