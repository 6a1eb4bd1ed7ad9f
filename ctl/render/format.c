#include "ctl/render/format.h"

#include "common/duration.h"

#include <inttypes.h>
#include <string.h>

const struct state states[] = {
    {"blocked", STYLE_YELLOW, EXIT_BLOCKED},
    {"working", STYLE_CYAN, EXIT_PENDING},
    {"running", STYLE_CYAN, EXIT_PENDING},
    {"starting", STYLE_CYAN, EXIT_PENDING},
    {"queued", STYLE_DIM, EXIT_PENDING},
    {"done", STYLE_GREEN, 0},
    {"finished", STYLE_GREEN, 0},
    {"failed", STYLE_RED, 1},
    {"stopped", STYLE_DIM, EXIT_STOPPED},
    {"lost", STYLE_MAGENTA, EXIT_LOST},
    {"missing", STYLE_MAGENTA, EXIT_MISSING},
    {NULL, STYLE_PLAIN, 1},
};

const struct state *state_find(const char *name)
{
    const struct state *state = states;
    while (state->name && g_strcmp0(state->name, name) != 0)
        state++;
    return state;
}

enum style format_job_style(const char *state, int64_t exit_code)
{
    return exit_code ? STYLE_RED : state_find(state)->style;
}

int state_worse_status(int a, int b)
{
    static const int order[] = {1, EXIT_LOST, EXIT_MISSING, EXIT_STOPPED, EXIT_BLOCKED};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        if (a == order[i] || b == order[i])
            return order[i];
    return a ? a : b;
}

struct word format_id(const char *id)
{
    struct word word;
    g_strlcpy(word.text, id ? id : "", id && strchr(id, ':') ? sizeof word.text : 9);
    return word;
}

struct word format_context(int64_t tokens, int64_t window)
{
    struct word word;
    if (tokens <= 0)
        *word.text = '\0';
    else if (window > 0)
        snprintf(word.text, sizeof word.text, "%" PRId64 "%%", (tokens * 100 + window / 2) / window);
    else if (tokens >= 999500)
        snprintf(word.text, sizeof word.text, "%.3gM", (double)tokens / 1e6);
    else
        snprintf(word.text, sizeof word.text, "%" PRId64 "k", (tokens + 500) / 1000);
    return word;
}

struct word format_age(int64_t ms)
{
    struct word word;
    g_autofree char *text = ms < SECOND ? NULL : duration_format(ms);
    g_strlcpy(word.text, text ? text : "0s", sizeof word.text);
    return word;
}

struct word format_size(int64_t bytes)
{
    struct word word;
    const char *unit = " KMGTP";
    double size = (double)bytes;
    for (; size >= 1000 && unit[1]; unit++)
        size /= 1024;
    if (*unit == ' ')
        snprintf(word.text, sizeof word.text, "%" PRId64, bytes);
    else
        snprintf(word.text, sizeof word.text, "%.*f%c", size < 10, size, *unit);
    return word;
}

const char *format_doing(const char *state, const char *reason, const char *tool)
{
    return reason ? reason : g_strcmp0(state, "working") == 0 ? tool : NULL;
}

static size_t character_width(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return 1;
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

size_t format_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

char *format_fit(const char *text, size_t width)
{
    if (format_width(text) <= width)
        return g_strdup(text);
    const char *end = text;
    for (size_t used = 0; (used += character_width(end)) < width;)
        end = g_utf8_next_char(end);
    return g_strdup_printf("%.*s%s", (int)(end - text), text, width ? "…" : "");
}
