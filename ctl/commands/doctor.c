#include "ctl/doctor/doctor.h"

#include "common/paths.h"
#include "common/schema.h"
#include "ctl/cli/args.h"
#include "ctl/client/capture.h"
#include "ctl/render/output.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autoptr(json_object) findings = json_object_new_array();
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_object) health = capture_inspection("health", &cause);
    if (!health ||
        !path_check_helpers(CHOICES("runner", "hook", "guard", "subagent-git", "link", "dashboard"), &cause))
        finding_add(findings, "subagentd", LEVEL_ERROR, "install subagentd again", "%s", cause->message);
    if (health) {
        check_programs(findings, health);
        if (check_files(findings, health))
            check_daemon(findings, health, client);
    }
    check_service(findings);
    if (args->json)
        out_json(findings);
    else
        findings_print(findings);
    return findings_have_error(findings);
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Check the set-up, and say how to fix it",
    .details =
        "Looks at tmux, git, ssh, each coding program and its version, the configuration, the database, "
        "the socket, the systemd service and lingering. Exits with 1 if it finds an error.",
    .examples = EXAMPLES({"After installing or upgrading anything", "subagentctl doctor"}),
    .run = run,
};
