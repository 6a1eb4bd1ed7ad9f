/* Assertions for the tests of configuration, roles and manifests. JSON in them is written with single quotes.
 */
#pragma once

#include "common/json.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static inline void assert_has(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text ? text : "(nothing)", part);
}

static inline void assert_refused(const GError *error, const char *part)
{
    assert_has(error ? error->message : NULL, part);
}

static inline void assert_accepted(const GError *error)
{
    if (error)
        fail_msg("%s", error->message);
}

static inline void assert_json(json_object *value, const char *expected)
{
    g_autofree char *wrapped = g_strconcat("[", expected, "]", NULL);
    g_autoptr(json_object) wanted = json_load(wrapped);
    assert_non_null(wanted);
    if (!json_object_equal(value, json_at(wanted, 0)))
        fail_msg("%s is not %s", json_text(value), expected);
}
