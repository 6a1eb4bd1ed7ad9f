/* An agent's journal, read from its file as that grows. A custom harness and a shim both write it directly.
 */
#include "common/journal.h"
#include "daemon/agent/evidence.h"
#include "daemon/harness/custom/manifest.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/subject.h"

#include <string.h>

static void follow(json_object *spec, const char *data, size_t size)
{
    struct agent *agent = subject_new(spec);
    g_autofree char *name = g_build_filename("subagentd/agents", agent->rec.id, JOURNAL_FILE, NULL);
    const size_t sizes[] = {size / 2, size};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_free(fuzz_write(name, data, sizes[i]));
        while (!evidence_read(agent))
            continue;
        subject_check(agent);
        const char *last = memrchr(data, '\n', sizes[i]);
        g_assert_cmpint(agent->rec.journal_offset, ==, last ? last + 1 - data : 0);
    }
    subject_free(agent);
}

void fuzz_one(const char *data, size_t size)
{
    json_object *custom = json_load("{\"harness\": \"custom\"}");
    json_set(custom, "manifest", manifest_parse("custom.yaml", "command: agent\ncompletion: signal\n", NULL));
    g_assert_nonnull(json_get(custom, "manifest"));
    follow(custom, data, size);
    follow(json_load("{\"harness\": \"pi\"}"), data, size);
}
