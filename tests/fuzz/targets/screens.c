/* A screen, read by every harness. The input is the cursor's column and row, the title, and the styled rows.
 */
#include "common/text.h"
#include "daemon/harness/registry.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

void fuzz_one(const char *data, size_t size)
{
    static char **ids;
    if (!ids)
        ids = harness_ids();
    g_autofree char *input = g_strndup(data, size);
    char *rest = input;
    guint16 x = (guint16)g_ascii_strtoull(rest, &rest, 10), y = (guint16)g_ascii_strtoull(rest, &rest, 10);
    const char *title = strsep(&rest, "\n");
    if (!rest)
        return;
    g_autofree char *text = text_plain(rest, -1), *compact = screen_compact(text);
    g_assert_true(g_utf8_validate(compact, -1, NULL));
    g_assert_null(strpbrk(text, "\033\a\b\r\177"));

    struct screen screen = {text, rest, title + strspn(title, " "), x, y, .mark = ""};
    for (char **id = ids; *id; id++) {
        const struct harness *harness = harness_find(*id, NULL);
        if (harness && harness->read_screen)
            harness->read_screen(&screen);
    }
}
