#include "ctl/top/top.h"

void top_notify(struct top *top, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(top->notice);
    top->notice = g_strdup_vprintf(format, arguments);
    top->notice_style = style;
    va_end(arguments);
}

bool top_complain(struct top *top, const GError *error)
{
    if (error)
        top_notify(top, STYLE_RED, "%s", error->message);
    return error != NULL;
}
