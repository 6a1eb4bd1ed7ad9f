#include "ctl/render/output.h"

#include "common/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool line_is_open;

bool out_is_terminal(FILE *stream)
{
    static int known[2] = {-1, -1};
    int *answer = &known[stream == stderr];
    if (*answer < 0)
        *answer = isatty(fileno(stream));
    return *answer;
}

size_t out_columns(FILE *stream)
{
    struct winsize size;
    if (!out_is_terminal(stream))
        return 0;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

bool out_wants_colour(FILE *stream)
{
    static int allowed = -1;
    if (allowed < 0)
        allowed =
            !(g_getenv("NO_COLOR") && *g_getenv("NO_COLOR")) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return allowed && out_is_terminal(stream);
}

void out_styled(GString *line, FILE *stream, enum style style, const char *text)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",     [STYLE_RED] = "\033[31m",
        [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m", [STYLE_MAGENTA] = "\033[35m",
        [STYLE_CYAN] = "\033[36m",
    };
    bool coloured = style != STYLE_PLAIN && *text && out_wants_colour(stream);
    if (coloured)
        g_string_append(line, codes[style]);
    g_string_append(line, text);
    if (coloured)
        g_string_append(line, "\033[0m");
}

void out_coloured(GString *line, FILE *stream, const char *colour, const char *text)
{
    unsigned rgb = (unsigned)g_ascii_strtoull(colour + (*colour == '#'), NULL, 16);
    if (out_wants_colour(stream))
        g_string_append_printf(line, "\033[38;2;%u;%u;%um%s\033[0m", rgb >> 16, rgb >> 8 & 255, rgb & 255,
                               text);
    else
        g_string_append(line, text);
}

void out_text(json_object *string)
{
    const char *text = json_object_get_string(string);
    int length = json_object_get_string_len(string);
    if (!length)
        return;
    if (!out_is_terminal(stdout)) {
        fwrite(text, 1, (size_t)length, stdout);
        return;
    }
    /* The end of a page may have cut an escape sequence in two. */
    static char cut[4096];
    g_autoptr(GString) joined = g_string_append_len(g_string_new(cut), text, length);
    if (g_strlcpy(cut, text_final_escape(joined->str), sizeof cut) >= sizeof cut)
        *cut = '\0';
    g_autofree char *plain = text_plain(joined->str, (gssize)joined->len);
    fputs(plain, stdout);
    if (*plain)
        line_is_open = !g_str_has_suffix(plain, "\n");
}

void out_end_line(void)
{
    if (line_is_open)
        putchar('\n');
    line_is_open = false;
}

void out_json(json_object *value)
{
    out_json_text(json_text(value));
}

void out_json_text(const char *json)
{
    /* A path may hold any bytes, which JSON may not. */
    g_autofree char *repaired = g_utf8_validate(json, -1, NULL) ? NULL : g_utf8_make_valid(json, -1);
    const char *at = repaired ? repaired : json;
    /* JSON lets the C1 controls stand unescaped, and some terminals obey them. */
    for (; out_is_terminal(stdout) && *at; at++) {
        if ((unsigned char)at[0] == 0xc2 && (unsigned char)at[1] < 0xa0)
            printf("\\u%04x", (unsigned char)*++at);
        else
            putchar(*at);
    }
    puts(at);
}

bool out_flush(GError **error)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    if (errno == EPIPE)
        _exit(128 + SIGPIPE);
    return fail_errno(error, "cannot write the output");
}

G_GNUC_PRINTF(3, 0) static void say(const char *prefix, enum style style, const char *format, va_list args)
{
    g_autofree char *message = g_strdup_vprintf(format, args);
    g_autofree char *plain = g_strchomp(text_plain(message, -1));
    g_autoptr(GString) line = g_string_new(prefix);
    out_styled(line, stderr, style, plain);
    out_end_line();
    fflush(stdout);
    fputs(g_string_append_c(line, '\n')->str, stderr);
}

void out_complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say("subagentctl: ", STYLE_PLAIN, format, args);
    va_end(args);
}

void out_hint(const char *format, ...)
{
    if (!out_is_terminal(stderr))
        return;
    va_list args;
    va_start(args, format);
    say("", STYLE_DIM, format, args);
    va_end(args);
}
