#include "common/duration.h"

#include <inttypes.h>
#include <string.h>

static const struct unit {
    const char *name;
    int64_t ms;
} units[] = {{"ms", 1}, {"s", SECOND}, {"m", MINUTE}, {"h", HOUR}, {"d", DAY}};

int64_t now_ms(void)
{
    return g_get_real_time() / 1000;
}

static const struct unit *unit_at(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strncasecmp(text, units[i].name, strlen(units[i].name)) == 0)
            return &units[i];
    return NULL;
}

bool duration_parse(const char *text, int64_t *ms, GError **error)
{
    double total = 0;
    for (const char *at = text; strcmp(text, "0") != 0 && (*at || at == text);) {
        size_t digits = strspn(at, "0123456789.");
        g_autofree char *number = g_strndup(at, digits);
        char *rest;
        double count = g_ascii_strtod(number, &rest);
        at += digits + strspn(at + digits, " ");
        const struct unit *unit = unit_at(at);
        if (!digits || *rest || !unit)
            return fail(error, ERR_USAGE, "\"%s\" is not a duration such as 500ms, 90s, 10m, 2h or 7d", text);
        total += count * (double)unit->ms;
        at += strlen(unit->name);
        at += strspn(at, " ");
    }
    if (total > (double)(36500 * DAY))
        return fail(error, ERR_USAGE, "\"%s\" is longer than 100 years", text);
    *ms = (int64_t)(total + 0.999);
    return true;
}

char *duration_format(int64_t ms)
{
    size_t i = G_N_ELEMENTS(units) - 1;
    while (i > 0 && ms < units[i].ms)
        i--;
    return g_strdup_printf("%" PRId64 "%s", ms / units[i].ms, units[i].name);
}

int64_t instant_parse(const char *text)
{
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    return time ? g_date_time_to_unix(time) * SECOND + g_date_time_get_microsecond(time) / 1000 : 0;
}
