/* What a coding program tells a hook: one JSON object on standard input. */
#pragma once

#include "common/json.h"

json_object *payload_read(GError **error);
