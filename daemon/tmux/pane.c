#include "daemon/tmux/pane.h"

#include "common/file.h"
#include "common/schema.h"
#include "common/text.h"
#include "daemon/os/loop.h"
#include "daemon/tmux/protocol.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

enum {
    UUID_LENGTH = 36
};

struct look {
    char *owner;
    pane_sight_fn *on_sight;
    void *data;
};

struct listing {
    pane_visit_fn *visit;
    void *data;
};

void pane_open(const char *group, const char *name, const char *const *argv, tmux_reply_fn *on_reply,
               void *data)
{
    /* tmux expands formats in names, so it only gets slugs. */
    g_autofree char *group_slug = text_slug(group ? group : "", 40);
    g_autofree char *window = text_slug(name, 40);
    const char *session = *group_slug ? group_slug : "agents";
    g_autoptr(GString) rest = g_string_new("-n");
    tmux_quote(rest, *window ? window : "agent");
    g_string_append(rest, " --");
    for (; *argv; argv++)
        tmux_quote(rest, *argv);
    g_autofree char *command =
        g_strdup_printf("if -F '#{N/s:%s}' { new-window -d -t '=%s:' %s } { new-session -d -s %s %s }",
                        session, session, rest->str, session, rest->str);
    tmux_send(command, on_reply, data);
}

static void send_later(evutil_socket_t fd, short what, void *data)
{
    g_autofree char *command = data;
    tmux_send(command, NULL, NULL);
}

void pane_close(struct pane pane, int delay_ms)
{
    /*
     * tmux 3.3a can miss a SIGCHLD while it closes a pane; another child's makes it reap the zombie. The
     * delay lets it announce the session's new current window: it crashes if the next command ends the
     * session first.
     */
    g_autofree char *command = g_strdup_printf(
        "if -F -t '%s' '#{m:*%s*,#{pane_start_command}}' { kill-pane -t '%s' ; run -b true ; run -d 0 }",
        pane.id, pane.owner, pane.id);
    if (delay_ms)
        event_base_once(loop_base(), -1, EV_TIMEOUT, send_later, g_steal_pointer(&command),
                        &(struct timeval){.tv_usec = delay_ms * 1000L});
    else
        tmux_send(command, NULL, NULL);
}

static void on_look(const struct tmux_reply *reply, void *data)
{
    enum {
        SERVER,
        CURSOR_X,
        CURSOR_Y,
        CLIENTS,
        MARK,
        TTY,
        TITLE,
        COMMAND,
        FIELDS
    };
    g_autofree struct look *look = data;
    g_autofree char *owner = look->owner;
    g_auto(GStrv) fields = g_strsplit(reply->count ? reply->blocks[0] : "", "\t", FIELDS);
    if (g_strv_length(fields) != FIELDS) {
        look->on_sight(&(struct sight){.error = reply->error ? reply->error : "unreadable reply"},
                       look->data);
        return;
    }
    struct sight sight = {.server = g_ascii_strtoll(fields[SERVER], NULL, 10)};
    struct screen screen;
    if (reply->count == 3 && strstr(fields[COMMAND], owner)) {
        screen = (struct screen){
            .text = reply->blocks[1],
            .styled = reply->blocks[2],
            .title = fields[TITLE],
            .cursor_x = (int)g_ascii_strtoll(fields[CURSOR_X], NULL, 10),
            .cursor_y = (int)g_ascii_strtoll(fields[CURSOR_Y], NULL, 10),
            .watched = g_ascii_strtoll(fields[CLIENTS], NULL, 10) > 0,
            .mark = fields[MARK],
            .tty = fields[TTY],
        };
        sight.screen = &screen;
    }
    look->on_sight(&sight, look->data);
}

void pane_look(struct pane pane, pane_sight_fn *on_sight, void *data)
{
    /* A server that is going down still answers for a moment, without our session. It counts as gone. */
    g_autofree char *command = g_strdup_printf(
        "display -p -t '%s' \"#{?#{N/s:_subagentd},#{pid},0}\\t"
        "#{cursor_x}\\t#{cursor_y}\\t#{window_active_clients}\\t#{@mark}\\t#{pane_tty}\\t"
        "#{pane_title}\\t#{pane_start_command}\" ; capture-pane -p -t '%s' ; capture-pane -pe -t '%s'",
        pane.id, pane.id, pane.id);
    struct look look = {g_strdup(pane.owner), on_sight, data};
    tmux_send(command, on_look, g_memdup2(&look, sizeof look));
}

enum pane_input pane_input(const struct screen *screen)
{
    auto_fd int tty = open(screen->tty, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    struct termios modes;
    int unread;
    if (tty < 0 || tcgetattr(tty, &modes) < 0 || !(modes.c_lflag & ICANON) ||
        ioctl(tty, FIONREAD, &unread) < 0)
        return INPUT_KEYS;
    return unread ? INPUT_LINES_WAITING : INPUT_LINES_READ;
}

void pane_send(struct pane pane, GArray *strokes, const char *mark, tmux_reply_fn *on_reply, void *data)
{
    g_autoptr(GString) command = g_string_new(NULL);
    g_string_printf(command,
                    "if -F -t '%s' '#{&&:#{m:*%s*,#{pane_start_command}},#{?pane_dead,0,#{!=:#{@mark},%s}}}' "
                    "{ copy-mode -q -t '%s'",
                    pane.id, pane.owner, mark ? mark : "-", pane.id);
    for (guint i = 0; i < strokes->len; i++) {
        const struct stroke *stroke = &g_array_index(strokes, struct stroke, i);
        if (stroke->kind == STROKE_KEY) {
            g_string_append_printf(command, " ; send-keys -t '%s' --", pane.id);
            tmux_quote(command, stroke->text);
        } else if (*stroke->text) {
            g_string_append(command, " ; set-buffer -b prompt --");
            tmux_quote(command, stroke->text);
            g_string_append_printf(command, " ; paste-buffer -dr%s -b prompt -t '%s'",
                                   stroke->kind == STROKE_PASTE ? "p" : "", pane.id);
        }
    }
    if (mark)
        g_string_append_printf(command, " ; set -p -t '%s' @mark %s", pane.id, mark);
    g_string_append(command, " }");
    tmux_send(command->str, on_reply, data);
}

static void on_listing(const struct tmux_reply *reply, void *data)
{
    g_autofree struct listing *listing = data;
    if (reply->error || !reply->count) {
        listing->visit(NULL, false, listing->data);
        return;
    }
    g_auto(GStrv) rows = g_strsplit(reply->blocks[0], "\n", -1);
    for (char **row = rows; *row; row++) {
        g_auto(GStrv) fields = g_strsplit(*row, " ", 3);
        const char *found = g_strv_length(fields) == 3 ? g_strrstr(fields[2], "/agents/") : NULL;
        g_autofree char *owner = found ? g_strndup(found + strlen("/agents/"), UUID_LENGTH) : NULL;
        if (owner && g_uuid_string_is_valid(owner))
            listing->visit(&(struct pane){fields[0], owner}, *fields[1] == '1', listing->data);
    }
    listing->visit(NULL, false, listing->data);
}

void pane_list(pane_visit_fn *visit, void *data)
{
    tmux_send("list-panes -a -F '#{pane_id} #{pane_dead} #{pane_start_command}'", on_listing,
              g_memdup2(&(struct listing){visit, data}, sizeof(struct listing)));
}

char **pane_attach_command(struct pane pane, GError **error)
{
    g_autofree char *tmux = tmux_program(error);
    if (!tmux)
        return NULL;
    g_autofree char *view = g_strdup_printf("_view-%08x", g_random_int());
    g_autofree char *window = g_strconcat("=", view, ":^", NULL);
    return g_strdupv((char **)CHOICES(tmux, "-N", "-S", tmux_socket(), "new-session", "-s", view, "true",
                                      "placeholder", ";", "set", "destroy-unattached", "on", ";",
                                      "link-window", "-k", "-s", pane.id, "-t", window));
}
