#include "daemon/harness/shim.h"

#include "common/file.h"
#include "common/paths.h"

/* What is in these is run later, by git or by a coding program, so `edit` asks before it changes them. */
static const char *const guarded_names[] = {
    ".git",      ".agents",   ".claude", ".codex",        ".commandcode",   ".gemini", ".hermes",
    ".mcp.json", ".opencode", ".pi",     "opencode.json", "opencode.jsonc", NULL,
};

bool shim_write_settings(const struct session *session, json_object *settings, GError **error)
{
    g_autoptr(json_object) all = settings ? json_object_get(settings) : json_object_new_object();
    g_autofree char *guard = path_helper("guard"), *path = g_build_filename(session->dir, SHIM_FILE, NULL);
    json_set_str(all, "permissions", json_str(session->spec, "permissions"));
    json_set_str(all, "guard", guard);
    json_set(all, "guarded_names", json_from_strv(guarded_names));
    return file_write(path, json_text(all), -1, error);
}
