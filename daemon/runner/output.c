#include "daemon/runner/output.h"

#include "common/file.h"
#include "common/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

enum {
    PAUSE_MS = 1000
};

/* A paused terminal misses output rather than holding up the runner, which has signals to answer. */
static void show(struct output *output, const char *bytes, size_t length)
{
    while (length && output->terminal >= 0) {
        ssize_t count = write(output->terminal, bytes, length);
        if (count > 0) {
            bytes += count;
            length -= (size_t)count;
            output->paused = false;
        } else if (errno != EAGAIN || output->paused ||
                   poll(&(struct pollfd){output->terminal, POLLOUT}, 1, PAUSE_MS) <= 0) {
            output->paused = true;
            return;
        }
    }
}

bool output_copy(struct output *output)
{
    char chunk[65536];
    ssize_t count = output->pipe < 0 ? -1 : read(output->pipe, chunk, sizeof chunk);
    if (count == 0)
        fd_close(&output->pipe);
    if (count <= 0)
        return false;

    fd_write_patiently(output->file, chunk, (size_t)count);
    show(output, chunk, (size_t)count);
    output->size += count;
    off_t evicted = output->size - (off_t)(LIMIT_TAIL + MIB);
    if (evicted - output->hole_end >= (off_t)MIB) {
        fallocate(output->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, evicted);
        output->hole_end = evicted;
    }
    return true;
}

/* A pty has nothing to drain, but tmux answers a status query only after what came before it. */
void output_await_screen(void)
{
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) < 0 || tcsetpgrp(STDIN_FILENO, getpgrp()) < 0)
        return;
    cfmakeraw(&modes);
    auto_fd int terminal = open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (tcsetattr(terminal, TCSANOW, &modes) == 0 && tcflush(terminal, TCIFLUSH) == 0 &&
        fd_write(terminal, "\033[5n", 4))
        poll(&(struct pollfd){terminal, POLLIN}, 1, PAUSE_MS);
}
