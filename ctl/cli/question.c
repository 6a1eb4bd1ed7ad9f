#include "ctl/cli/question.h"

#include "common/schema.h"
#include "common/text.h"
#include "ctl/client/request.h"
#include "ctl/client/window.h"
#include "ctl/render/format.h"

#include <string.h>
#include <termios.h>
#include <unistd.h>

static const struct form {
    const char *kind, *heading, *choices;
} forms[] = {
    {"permission", "asks for permission", "Allow? [y]es, [n]o, \"no, REASON\", [a]ttach, [q]uit waiting:"},
    {"question", "has a question", "Your answer (or /deny, /attach, /quit):"},
    {NULL, "needs you in its window", "[a]ttach or [q]uit waiting:"},
};

static const struct form *form_of(json_object *blocked)
{
    const struct form *form = forms;
    while (form->kind && !json_is(json_get(blocked, "request"), "kind", form->kind))
        form++;
    return form;
}

static void offer_choices(json_object *blocked)
{
    g_autoptr(GString) out = g_string_new(NULL);
    out_styled(out, stderr, STYLE_BOLD, form_of(blocked)->choices);
    fputs(g_string_append_c(out, ' ')->str, stderr);
}

void question_ask(json_object *blocked)
{
    const char *text = json_str(json_get(blocked, "request"), "text");
    g_autofree char *title = g_strdup_printf("%s %s %s:", format_id(json_str(blocked, "id")).text,
                                             json_str(blocked, "name"), form_of(blocked)->heading);
    g_autofree char *heading = text_summary(title, 200);
    g_autofree char *body = g_strchomp(text_plain(text ? text : "", -1));
    g_autoptr(GString) out = g_string_new(NULL);
    out_styled(out, stderr, STYLE_YELLOW, heading);
    for (char *rest = body; rest;)
        g_string_append_printf(out, "\n  %s", strsep(&rest, "\n"));
    /* What was typed before the question showed is no answer to it. */
    tcflush(STDIN_FILENO, TCIFLUSH);
    fputs(g_string_append_c(out, '\n')->str, stderr);
    offer_choices(blocked);
}

static bool answer(struct client *client, json_object *blocked, const char *text, GError **error)
{
    json_object *params = request_about(json_str(blocked, "id"));
    json_set_str(params, "answer", text);
    request_add_environ(params);
    json_set(params, "request", json_object_get(json_get(json_get(blocked, "request"), "id")));
    g_autoptr(json_object) result = request_once(client, "agent.answer", params, error);
    return result != NULL;
}

static enum question_result act(struct client *client, json_object *blocked, const char *line, GError **error)
{
    const char *kind = form_of(blocked)->kind;
    bool is_text = g_strcmp0(kind, "question") == 0;
    g_autofree char *choice = g_ascii_strdown(*line == '/' ? line + 1 : is_text ? "" : line, -1);
    bool gives_reason = kind && (g_str_has_prefix(choice, "no, ") || g_str_has_prefix(choice, "no "));
    const char *reply = (is_text && *line) || gives_reason ? line : NULL;
    if (g_strv_contains(CHOICES("q", "quit"), choice))
        return QUESTION_LEFT;
    if (g_strv_contains(CHOICES("a", "attach"), choice))
        return window_attach(client, json_str(blocked, "id"), false, error) ? QUESTION_ATTACHED
                                                                            : QUESTION_OPEN;
    if (kind && g_strv_contains(CHOICES("n", "no", "deny"), choice))
        reply = "deny";
    if (kind && !is_text && g_strv_contains(CHOICES("y", "yes", "allow"), choice))
        reply = "allow";
    return reply && answer(client, blocked, reply, error) ? QUESTION_ANSWERED : QUESTION_OPEN;
}

enum question_result question_read(struct client *client, json_object *blocked)
{
    /* A terminal gives one line at a time, of at most 4096 bytes. */
    char line[4097] = "";
    if (TEMP_FAILURE_RETRY(read(STDIN_FILENO, line, sizeof line - 1)) <= 0) {
        fputc('\n', stderr);
        return QUESTION_LEFT;
    }
    g_autoptr(GError) error = NULL;
    enum question_result result = act(client, blocked, g_strstrip(line), &error);
    if (error)
        out_complain("%s", error->message);
    if (result == QUESTION_OPEN)
        offer_choices(blocked);
    return result;
}

void question_withdraw(const char *why)
{
    tcflush(STDIN_FILENO, TCIFLUSH);
    fputc('\n', stderr);
    out_hint("%s", why);
}
