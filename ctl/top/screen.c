#include "ctl/top/screen.h"

#include "common/text.h"

#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <wchar.h>

enum {
    DEFAULT_COLOUR = -1,
    ESCAPE_DELAY_MS = 25,
    DIRECT_COLOURS = 1 << 24,
};

static SCREEN *terminal;
static sigset_t handled;
static int signals = -1;
static bool coloured;

static void mark_pastes(bool on)
{
    fputs(on ? "\033[?2004h" : "\033[?2004l", stdout);
    fflush(stdout);
}

static void follow_size(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, TRUE);
}

void screen_enter(void)
{
    sigprocmask(SIG_BLOCK, &handled, NULL);
    reset_prog_mode();
    mark_pastes(true);
    follow_size();
}

void screen_leave(void)
{
    mark_pastes(false);
    endwin();
    sigprocmask(SIG_UNBLOCK, &handled, NULL);
}

bool screen_open(GError **error)
{
    /* All our text is UTF-8, whatever a bare ssh session or container says of its locale. */
    if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
        setlocale(LC_CTYPE, "C.UTF-8");
    sigemptyset(&handled);
    for (const int *number = (const int[]){SIGWINCH, SIGTERM, SIGINT, SIGHUP, 0}; *number; number++)
        sigaddset(&handled, *number);
    if ((signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        return fail_errno(error, "cannot watch for signals");
    terminal = newterm(NULL, stdout, stdin);
    if (!terminal || !tigetstr("cup")) {
        endwin();
        return fail(error, ERR_USAGE,
                    "cannot draw on a terminal of type \"%s\"; set TERM, or use: subagentctl list",
                    g_getenv("TERM") ? g_getenv("TERM") : "");
    }
    coloured = out_wants_colour(stdout) && has_colors() && start_color() == OK && use_default_colors() == OK;
    raw();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    define_key("\033[200~", KEY_PASTE_START);
    define_key("\033[201~", KEY_PASTE_END);
    def_prog_mode();
    screen_enter();
    return true;
}

void screen_close(void)
{
    screen_leave();
    delscreen(terminal);
    close(signals);
}

int screen_signals(void)
{
    return signals;
}

bool screen_handle_signals(void)
{
    for (struct signalfd_siginfo signal; read(signals, &signal, sizeof signal) > 0;) {
        if (signal.ssi_signo != SIGWINCH)
            return false;
        follow_size();
    }
    return true;
}

static int read_key(void)
{
    wint_t key;
    int kind = get_wch(&key);
    if (kind == ERR)
        return 0;
    if (kind == KEY_CODE_YES)
        return key == KEY_ENTER ? '\r' : FUNCTION_KEY((int)key);
    return key == 0x7f || key == '\b' ? FUNCTION_KEY(KEY_BACKSPACE) : key ? (int)key : read_key();
}

/*
 * Alt, and any key that terminfo does not know, arrive as Esc and more. Taken apart, they would cancel a line
 * of text and then run as commands.
 */
int screen_key(void)
{
    int key = read_key(), next = key == KEY_ESCAPE ? read_key() : 0;
    if (!next || next == KEY_ESCAPE) {
        if (next)
            ungetch(KEY_ESCAPE);
        return key;
    }
    int last = next;
    if (next == '[' || next == 'O')
        do
            last = read_key();
        while (last >= ' ' && last < '@');
    return last == FUNCTION_KEY(KEY_PASTE_START) || last == FUNCTION_KEY(KEY_PASTE_END) ? last : ALT(next);
}

static int nearest_colour(int rgb)
{
    if (COLORS >= DIRECT_COLOURS)
        return rgb;
    int cube = 0, basic = 0;
    for (int shift = 16; shift >= 0; shift -= 8) {
        int level = rgb >> shift & 0xff;
        cube = cube * 6 + (level < 48 ? 0 : MAX((level - 35) / 40, 1));
        basic = basic >> 1 | (level >= 0x90 ? 4 : 0);
    }
    return COLORS >= 256 ? 16 + cube : basic;
}

/* The selection sets both of its colours, so that it can be read on a light theme as on a dark one. */
static void choose(const struct pen *pen, attr_t attributes, int colour)
{
    int pair = 0;
    if (pen->selected && (!coloured || COLORS < 256)) {
        attributes = (attributes & ~A_DIM) | A_REVERSE;
    } else if (pen->selected) {
        bool direct = COLORS >= DIRECT_COLOURS;
        pair =
            alloc_pair(colour == DEFAULT_COLOUR ? nearest_colour(0xffffff) : colour, direct ? 0x3a3a3a : 237);
    } else if (coloured && colour != DEFAULT_COLOUR) {
        pair = alloc_pair(colour, DEFAULT_COLOUR);
    }
    pair = MAX(pair, 0);
    attr_set(attributes, 0, &pair);
}

static void choose_style(const struct pen *pen, enum style style)
{
    static const int colours[] = {
        [STYLE_PLAIN] = DEFAULT_COLOUR,  [STYLE_BOLD] = DEFAULT_COLOUR, [STYLE_DIM] = DEFAULT_COLOUR,
        [STYLE_RED] = COLOR_RED,         [STYLE_GREEN] = COLOR_GREEN,   [STYLE_YELLOW] = COLOR_YELLOW,
        [STYLE_MAGENTA] = COLOR_MAGENTA, [STYLE_CYAN] = COLOR_CYAN,
    };
    bool bold = style == STYLE_BOLD || (style == STYLE_YELLOW && !coloured);
    choose(pen, bold ? A_BOLD : style == STYLE_DIM ? A_DIM : A_NORMAL, colours[style]);
}

/* Invisible format characters are left out: some would turn the rest of the line around. */
static void put(struct pen *pen, const char *text)
{
    g_autofree char *plain = g_strdelimit(text_plain(text, -1), "\n\t", ' ');
    g_autoptr(GArray) line = g_array_new(TRUE, FALSE, sizeof(wchar_t));
    int x = pen->x, cut_x = x;
    guint cut = 0;
    for (const char *at = plain; *at && pen->x < pen->end; at = g_utf8_next_char(at)) {
        wchar_t character = (wchar_t)g_utf8_get_char(at);
        if (g_unichar_type((gunichar)character) == G_UNICODE_FORMAT)
            continue;
        character = wcwidth(character) < 0 ? L'\uFFFD' : character;
        if (x < pen->end) {
            cut = line->len;
            cut_x = x;
        }
        if ((x += wcwidth(character)) > pen->end) {
            g_array_append_val(g_array_set_size(line, cut), (wchar_t){L'…'});
            x = cut_x + 1;
            break;
        }
        g_array_append_val(line, character);
    }
    mvaddwstr(pen->y, pen->x, (wchar_t *)line->data);
    pen->x = x;
}

void pen_write(struct pen *pen, enum style style, const char *text)
{
    choose_style(pen, style);
    put(pen, text ? text : "");
}

void pen_print(struct pen *pen, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    pen_write(pen, style, text);
}

void pen_write_rgb(struct pen *pen, const char *colour, const char *text)
{
    choose(pen, A_NORMAL, colour ? nearest_colour((int)strtol(colour + 1, NULL, 16)) : DEFAULT_COLOUR);
    put(pen, text);
}

void pen_fill(struct pen *pen, enum style style, const char *character)
{
    choose_style(pen, style);
    for (; pen->x < pen->end; pen->x++)
        mvaddstr(pen->y, pen->x, character);
}

struct pen pen_take(struct pen *pen, int width)
{
    struct pen part = {pen->y, pen->x, CLAMP(pen->x + width, pen->x, MAX(pen->end, pen->x)), pen->selected};
    pen->x = part.end;
    return part;
}
