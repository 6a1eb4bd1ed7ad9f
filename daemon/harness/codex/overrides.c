#include "daemon/harness/codex/overrides.h"

#include "daemon/harness/harness.h"
#include "daemon/harness/hooks.h"

void override(GStrvBuilder *argv, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *setting = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add_many(argv, "-c", setting, NULL);
}

char *toml_quote(const char *text)
{
    /* TOML has JSON's escapes, but for the optional one of a slash. */
    g_autoptr(json_object) string = json_object_new_string(text);
    return g_strdup(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
}

void override_string(GStrvBuilder *argv, const char *key, const char *value)
{
    g_autofree char *quoted = value ? toml_quote(value) : NULL;
    if (quoted)
        override(argv, "%s=%s", key, quoted);
}

/* Codex hashes the JSON of a hook group with its keys sorted and its defaults filled in. */
static void add_trust(GString *state, const char *event, int group, const char *members)
{
    g_autofree char *identity = g_strdup_printf("{\"event_name\":\"%s\",%s}", event, members);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    g_string_append_printf(state, "%s\"/<session-flags>/config.toml:%s:%d:0\"={trusted_hash=\"sha256:%s\"}",
                           state->len ? "," : "", event, group, hash);
}

/*
 * What a SessionStart hook prints becomes a developer message. Unlike developer_instructions, that keeps the
 * role out of the argv and leaves the user's own in force. A resumed conversation has it already; a compacted
 * one has lost it. The heading keeps a role that starts with a bracket from being read as JSON.
 */
#define ROLE_COMMAND "\"echo '# Your role'; cat \\\"$SUBAGENT_RUNTIME/" ROLE_FILE "\\\"\""
#define ROLE_MATCHER "\"startup|clear|compact\""
#define ROLE_GROUP \
    "{matcher=" ROLE_MATCHER ",hooks=[{type=\"command\",command=" ROLE_COMMAND \
    ",timeout=600,additionalContextLimit=0}]}"
#define ROLE_IDENTITY \
    "\"hooks\":[{\"additionalContextLimit\":0,\"async\":false,\"command\":" ROLE_COMMAND \
    ",\"timeout\":600,\"type\":\"command\"}],\"matcher\":" ROLE_MATCHER

void override_hooks(GStrvBuilder *argv, gboolean with_role)
{
    static const struct {
        const char *name, *key;
        bool waits;
    } events[] = {
        {"SessionStart", "session_start"},
        {"UserPromptSubmit", "user_prompt_submit"},
        {"PreToolUse", "pre_tool_use"},
        {"PostToolUse", "post_tool_use"},
        {"PermissionRequest", "permission_request", true},
    };
    g_autoptr(GString) state = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        g_autofree char *line = hook_command(events[i].waits);
        g_autofree char *command = toml_quote(line);
        bool role = with_role && g_str_equal(events[i].name, "SessionStart");
        override(argv, "hooks.%s=[{hooks=[{type=\"command\",command=%s,timeout=%d}]}%s]", events[i].name,
                 command, HOOK_WAIT_TIMEOUT, role ? "," ROLE_GROUP : "");
        g_autofree char *identity = g_strdup_printf(
            "\"hooks\":[{\"async\":false,\"command\":%s,\"timeout\":%d,\"type\":\"command\"}]", command,
            HOOK_WAIT_TIMEOUT);
        add_trust(state, events[i].key, 0, identity);
        if (role)
            add_trust(state, events[i].key, 1, ROLE_IDENTITY);
    }
    override(argv, "hooks.state={%s}", state->str);
}
