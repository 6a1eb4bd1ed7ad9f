/* One file, read as config.yaml, as a harness's manifest, and as another program's settings in YAML and JSON.
 */
#include "daemon/config/config.h"
#include "daemon/config/document.h"
#include "daemon/config/foreign.h"
#include "daemon/harness/custom/manifest.h"
#include "tests/fuzz/fuzz.h"

static void as_config(void)
{
    g_autoptr(GError) error = NULL;
    bool loaded = config_load(&error);
    check_outcome(loaded, error);
    check_json(json_text(config()));
}

static void as_manifest(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = document_read(path, &error);
    g_autoptr(json_object) manifest = text ? manifest_parse(path, text, &error) : NULL;
    check_outcome(manifest, error);
    check_json(json_text(manifest));
}

static void as_foreign(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) settings = foreign_load(path, &error);
    check_outcome(settings, error);
    g_autoptr(json_object) merged = json_object_new_object();
    if (settings)
        foreign_merge(merged, settings);
    json_text(merged);
}

void fuzz_one(const char *data, size_t size)
{
    g_autofree char *yaml = fuzz_write("subagentd/config.yaml", data, size);
    g_autofree char *json = fuzz_write("settings.json", data, size);
    as_config();
    as_manifest(yaml);
    as_foreign(yaml);
    as_foreign(json);
}
