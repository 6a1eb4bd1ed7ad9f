/*
 * The command that coding programs run as a hook. It copies the JSON payload on standard input to the agent's
 * journal. With --wait it then prints the reply that the daemon leaves for it. It never needs the daemon, and
 * always exits 0, since other statuses are verdicts to the program that runs it.
 *
 * With --wait FILE KEY VALUE it also stops waiting once that member of a JSON file has had the value and lost
 * it.
 */
#include "common/file.h"
#include "common/journal.h"
#include "common/limits.h"
#include "daemon/hook/payload.h"

#include <poll.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    POLL_MS = 100
};

/* Copies of tools' output and of model requests, which the session file has too. */
static const char *const unread_members[] = {"tool_response", "tool_calls", "llm_request", "llm_response"};

/* How the program shows that its own dialog is open. */
struct dialog {
    const char *file, *key, *value;
    bool seen;
};

static bool has_closed(struct dialog *dialog)
{
    g_autofree char *text = dialog->file ? file_read(dialog->file, LIMIT_CONFIG_FILE, NULL, NULL) : NULL;
    g_autoptr(json_object) state = json_load(text);
    if (!state)
        return false;
    bool open = json_is(state, dialog->key, dialog->value);
    dialog->seen |= open;
    return dialog->seen && !open;
}

static bool print_reply(const char *dir, const char *request, struct dialog *dialog, GError **error)
{
    g_autofree char *path = g_strconcat(dir, "/" JOURNAL_REPLY_PREFIX, request, NULL);
    auto_fd int changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    bool watching = inotify_add_watch(changes, dir, IN_MOVED_TO | IN_DELETE_SELF) >= 0;
    while (file_size(path) < 0) {
        if (file_size(dir) < 0 || has_closed(dialog))
            return true;
        struct pollfd ready = {.fd = changes, .events = POLLIN};
        char events[4096];
        if (poll(&ready, 1, watching && !dialog->file ? -1 : POLL_MS) > 0)
            watching = read(changes, events, sizeof events) > 0;
    }
    size_t length;
    g_autofree char *reply = file_read(path, LIMIT_REQUEST, &length, error);
    unlink(path);
    return reply && (fd_write(STDOUT_FILENO, reply, length) || fail_errno(error, "cannot print the reply"));
}

static bool relay(bool wait, struct dialog *dialog, GError **error)
{
    json_object *payload = payload_read(error);
    if (!payload)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(unread_members); i++)
        json_object_object_del(payload, unread_members[i]);
    g_autoptr(json_object) record = json_object_new_object();
    json_set(record, "payload", payload);
    if (!wait)
        return journal_report("hook", record, error);

    g_autofree char *request = g_strdup_printf("%08x", g_random_int());
    json_set_str(record, "request", request);
    return journal_report("hook", record, error) &&
           print_reply(g_getenv("SUBAGENT_RUNTIME"), request, dialog, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    struct dialog dialog = argc == 5 ? (struct dialog){argv[2], argv[3], argv[4]} : (struct dialog){0};
    if (!relay(argc > 1 && strcmp(argv[1], "--wait") == 0, &dialog, &error))
        g_printerr("subagentd hook: %s\n", error->message);
    return 0;
}
