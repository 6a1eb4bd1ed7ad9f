/*
 * The hook that a read-only agent's shell commands must pass. It exits 0 if the payload's
 * `tool_input.command` only reads. Otherwise it exits 2, which refuses the call, and prints why for the
 * model.
 */
#include "daemon/hook/payload.h"
#include "daemon/hook/readonly.h"

int main(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) payload = payload_read(&error);
    const char *command = json_str(json_get(payload, "tool_input"), "command");
    if (command && command_only_reads(command, &error))
        return 0;
    g_printerr("%s\n", error ? error->message : "The call has no command.");
    return 2;
}
