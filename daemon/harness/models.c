#include "daemon/harness/models.h"

#include <glib.h>
#include <string.h>

int64_t model_window(const char *model)
{
    /* The first match wins. A provider's prefix or a date may surround the name. */
    static const struct {
        const char *part;
        int64_t tokens;
    } windows[] = {
        {"[1m]", 1000000},
        {"claude-opus-4-6", 1000000},
        {"claude-opus-4-7", 1000000},
        {"claude-opus-4-8", 1000000},
        {"claude-sonnet-4-6", 1000000},
        {"claude-opus-4", 200000},
        {"claude-sonnet-4", 200000},
        {"claude-haiku-4", 200000},
        {"claude-3", 200000},
        {"claude-", 1000000},
        {"gpt-4.1", 1047576},
        {"gpt-4o", 128000},
        {"gpt-5.1", 400000},
        {"gpt-5.2", 400000},
        {"gpt-5.3", 400000},
        {"gpt-5", 272000},
        {"gpt-6", 272000},
        {"gemini-", 1048576},
    };
    for (size_t i = 0; model && i < G_N_ELEMENTS(windows); i++)
        if (strcasestr(model, windows[i].part))
            return windows[i].tokens;
    return 0;
}
