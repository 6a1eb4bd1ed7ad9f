#include "ctl/client/window.h"

#include "ctl/client/request.h"

#include <unistd.h>

/* tmux prints "[detached]", which must not end up in the answer that we print later. */
static void keep_stdout_clean(void *unused)
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

bool window_attach(struct client *client, const char *ref, bool replace, GError **error)
{
    g_autoptr(json_object) result = client_ask(client, "agent.attach", request_about(ref), error);
    if (!result)
        return false;
    g_auto(GStrv) argv = json_to_strv(json_get(result, "argv"));
    /* Inside the user's own tmux, this would make ours refuse to nest. */
    g_unsetenv("TMUX");
    if (!replace)
        return g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN,
                            keep_stdout_clean, NULL, NULL, NULL, NULL, error);
    execvp(argv[0], argv);
    return fail_errno(error, "cannot run %s", argv[0]);
}
