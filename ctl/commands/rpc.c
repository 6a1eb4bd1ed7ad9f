#include "common/file.h"
#include "ctl/cli/args.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

struct upstream {
    char data[65536];
    size_t sent, length;
    bool ended;
};

static void read_requests(struct upstream *up, int socket)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(STDIN_FILENO, up->data, sizeof up->data));
    if (count > 0) {
        up->sent = 0;
        up->length = (size_t)count;
        return;
    }
    /* The daemon takes a request only with its newline. */
    if (up->length && up->data[up->length - 1] != '\n')
        send(socket, "\n", 1, MSG_NOSIGNAL);
    shutdown(socket, SHUT_WR);
    up->ended = true;
}

static void send_requests(struct upstream *up, int socket)
{
    ssize_t count = send(socket, up->data + up->sent, up->length - up->sent, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count > 0)
        up->sent += (size_t)count;
}

static int run(const struct args *args, struct client *client, GError **error)
{
    if (!client_connect(client, error))
        return 1;
    for (struct upstream up = {0};;) {
        bool sending = up.sent < up.length;
        struct pollfd fds[] = {
            {client->fd, sending ? POLLIN | POLLOUT : POLLIN},
            {sending || up.ended ? -1 : STDIN_FILENO, POLLIN},
            {STDOUT_FILENO},
        };
        if (TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1)) < 0)
            return fail_errno(error, "cannot wait for input");
        if (fds[2].revents)
            return 0;
        if (fds[1].revents)
            read_requests(&up, client->fd);
        if (fds[0].revents & POLLOUT)
            send_requests(&up, client->fd);
        if (!(fds[0].revents & ~POLLOUT))
            continue;
        char replies[65536];
        ssize_t count = read(client->fd, replies, sizeof replies);
        if (count <= 0)
            return up.ended ? 0 : fail(error, ERR_UNREACHABLE, "the daemon closed the connection");
        if (!fd_write(STDOUT_FILENO, replies, (size_t)count))
            return errno == EPIPE ? 0 : fail_errno(error, "cannot write the output");
    }
}

const struct command rpc_command = {
    .name = "rpc",
    .summary = "Connect stdin and stdout to the daemon's socket",
    .details =
        "Speak JSON-RPC 2.0, one text on each line. When stdin ends, it waits for the replies that are "
        "still due.",
    .examples =
        EXAMPLES({"Describe every method",
                  "echo '{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"rpc.discover\"}' | subagentctl rpc"}),
    .without_json = true,
    .run = run,
};
