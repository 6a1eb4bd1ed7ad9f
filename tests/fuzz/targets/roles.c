/* A role file. */
#include "daemon/config/document.h"
#include "daemon/config/role.h"
#include "tests/fuzz/fuzz.h"

void fuzz_one(const char *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = fuzz_write("role.md", data, size), *text = document_read(path, &error);
    check_outcome(text, error);
    if (!text)
        return;
    g_autoptr(role_t) role = role_new(path, ORIGIN_PROJECT);
    role_parse(role, text);
    check_json(json_text(role->settings));
    check_json(json_text(role->warnings));
    const char *shown[] = {role->name, role->description, role->instructions,
                           role->error ? role->error->message : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        g_assert_true(!shown[i] || g_utf8_validate(shown[i], -1, NULL));
}
