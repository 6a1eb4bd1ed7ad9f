/* subagentctl: finds the command, checks its arguments, runs it, and reports its error. */
#include "ctl/cli/args.h"
#include "ctl/cli/complete.h"
#include "ctl/cli/help.h"
#include "ctl/render/output.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* If the socket took the number of a closed stdout, answers would be sent to the daemon as requests. */
static void fill_standard_descriptors(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

static int run(char **words, GError **error)
{
    if (words[0] && words[1] && strcmp(words[0], "--json") == 0) {
        char *flag = words[0];
        words[0] = words[1];
        words[1] = flag;
    }
    if (!words[0]) {
        help_print_overview(stderr);
        return 2;
    }
    if (strcmp(words[0], "__complete") == 0) {
        complete(words + 1);
        return 0;
    }
    if (strcmp(words[0], "--version") == 0)
        return puts("subagentctl " SUBAGENT_VERSION) < 0;

    bool wants_help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0;
    const struct command *command = command_find(wants_help ? "help" : words[0], error);
    g_auto(args_t) args = {0};
    if (!command || !args_parse(&args, command, words + 1, error))
        return 2;
    if (args_has(&args, "help")) {
        help_print(command);
        return 0;
    }
    g_auto(client_t) client = {0};
    return command->run(&args, &client, error);
}

int main(int argc, char **argv)
{
    fill_standard_descriptors();
    g_autoptr(GError) error = NULL;
    int status = run(argv + 1, &error);
    out_end_line();
    if (!error && out_flush(&error))
        return status;
    out_complain("%s", error->message);
    return error_exit_status(error);
}
