#include "ctl/client/versions.h"

#include "ctl/client/capture.h"

char *version_in(const char *text)
{
    g_autoptr(GRegex) pattern = g_regex_new("\\d+(\\.\\d+)+[a-z]?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(pattern, text, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

/* Only programs that we know: there is no telling what a custom one would make of --version. */
static bool can_ask(json_object *harness)
{
    return json_str(harness, "tested_version") && json_get(harness, "command");
}

static struct capture ask(json_object *harness)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    JSON_EACH (word, json_get(harness, "command"))
        g_strv_builder_add(builder, json_object_get_string(word));
    g_strv_builder_add(builder, "--version");
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return capture_start((const char *const *)argv);
}

void versions_add(json_object *harnesses)
{
    g_autofree struct capture *asked = g_new0(struct capture, json_count(harnesses));
    JSON_EACH (harness, harnesses)
        if (can_ask(harness))
            asked[harness_at] = ask(harness);
    JSON_EACH (harness, harnesses) {
        g_autoptr(GError) error = NULL;
        g_autofree char *said = can_ask(harness) ? capture_finish(asked[harness_at], &error) : NULL;
        g_autofree char *version = version_in(said);
        g_prefix_error(&error, "%s --version: ", json_str(harness, "program"));
        json_set_str(harness, "installed_version", version);
        json_set_str(harness, "version_error", error ? error->message : NULL);
    }
}
