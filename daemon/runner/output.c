#include "daemon/runner/output.h"

#include "common/file.h"
#include "common/limits.h"

#include <fcntl.h>
#include <unistd.h>

bool output_copy(struct output *output)
{
    char chunk[65536];
    ssize_t count = output->pipe < 0 ? -1 : read(output->pipe, chunk, sizeof chunk);
    if (count == 0)
        fd_close(&output->pipe);
    if (count <= 0)
        return false;

    fd_write_patiently(output->file, chunk, (size_t)count);
    fd_write(STDOUT_FILENO, chunk, (size_t)count);
    output->size += count;
    off_t evicted = output->size - (off_t)(LIMIT_TAIL + MIB);
    if (evicted - output->hole_end >= (off_t)MIB) {
        fallocate(output->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, evicted);
        output->hole_end = evicted;
    }
    return true;
}
