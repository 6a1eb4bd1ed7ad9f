#include "ctl/cli/progress.h"

#include "common/file.h"
#include "common/text.h"
#include "ctl/render/format.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static volatile sig_atomic_t drawn;
static char last_words[512];

bool progress_is_watched(void)
{
    if (!out_is_terminal(stderr) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return false;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground < 0 || foreground == getpgrp();
}

/* Appends what fits of `text`, and takes that from `room`. */
static void append(GString *line, size_t *room, enum style style, const char *text)
{
    if (text_is_blank(text) || *room < 4)
        return;
    g_autofree char *plain = text_summary(text, *room);
    g_autofree char *fitted = format_fit(plain, *room - 2);
    out_styled(g_string_append(line, "  "), stderr, style, fitted);
    *room -= 2 + format_width(fitted);
}

void progress_draw(const char *lead, json_object *status, int64_t elapsed)
{
    static const char *const frames[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
    if (!progress_is_watched())
        return;
    const char *state = json_str(status, "state");
    int64_t turns = json_int(status, "turns"), seconds = elapsed / 1000;
    struct word context =
        format_context(json_int(status, "context_tokens"), json_int(status, "context_window"));
    g_autoptr(GString) figures = g_string_new(NULL);
    if (turns)
        g_string_append_printf(figures, "turn %" PRId64 " · ", turns);
    if (*context.text)
        g_string_append_printf(figures, "%s context · ", context.text);
    g_string_append_printf(figures, "%" PRId64 ":%02" PRId64, seconds / 60, seconds % 60);

    /* The last column stays empty, since a line that wraps cannot be drawn over. */
    size_t room = MAX(out_columns(stderr), 2) - 2;
    g_autoptr(GString) line = g_string_new(ERASE_LINE);
    out_styled(line, stderr, state_find(state)->style,
               frames[(size_t)(elapsed / PROGRESS_TICK) % G_N_ELEMENTS(frames)]);
    append(line, &room, STYLE_PLAIN, lead);
    append(line, &room, STYLE_BOLD, json_str(status, "name"));
    append(line, &room, state_find(state)->style, state);
    size_t reserved = MIN(room, format_width(figures->str) + 2);
    room -= reserved;
    append(line, &room, STYLE_PLAIN,
           format_doing(state, json_str(status, "reason"), json_str(status, "tool")));
    room += reserved;
    append(line, &room, STYLE_DIM, figures->str);
    drawn = true;
    fputs(line->str, stderr);
}

void progress_clear(void)
{
    if (drawn)
        fputs(ERASE_LINE, stderr);
    drawn = false;
}

static void on_interrupt(int number)
{
    if (drawn)
        fd_write(STDERR_FILENO, ERASE_LINE, strlen(ERASE_LINE));
    else if (isatty(STDERR_FILENO))
        fd_write(STDERR_FILENO, "\n", 1);
    fd_write(STDERR_FILENO, last_words, strlen(last_words));
    /* Dying of the signal, rather than exiting, is what stops the script that ran us. */
    raise(number);
}

void progress_on_interrupt(const char *farewell)
{
    struct sigaction old;
    snprintf(last_words, sizeof last_words, "%s\n", farewell);
    if (sigaction(SIGINT, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND}, NULL);
}
