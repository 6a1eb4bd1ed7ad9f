/* The versions of installed programs. A client asks them itself, since some take seconds to answer. */
#pragma once

#include "common/json.h"

/* The first version number in `text`, which may be NULL. */
char *version_in(const char *text);
/*
 * Adds `installed_version` to each entry of a listing of harnesses, and `version_error` for a program that
 * does not run. Either may be null.
 */
void versions_add(json_object *harnesses);
