#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void fd_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

static bool write_all(int fd, const char *data, size_t length, bool patient)
{
    while (length) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, data, length));
        if (count >= 0) {
            data += count;
            length -= (size_t)count;
        } else if (patient && (errno == ENOSPC || errno == EDQUOT)) {
            g_usleep(G_USEC_PER_SEC / 4);
        } else {
            return false;
        }
    }
    return true;
}

bool fd_write(int fd, const void *data, size_t length)
{
    return write_all(fd, data, length, false);
}

bool fd_write_patiently(int fd, const void *data, size_t length)
{
    return write_all(fd, data, length, true);
}

bool file_write(const char *path, const void *data, gssize length, GError **error)
{
    g_autofree char *draft = g_strdup_printf("%s.%d~", path, getpid());
    auto_fd int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd >= 0 && fd_write(fd, data, length < 0 ? strlen(data) : (size_t)length) && rename(draft, path) == 0)
        return true;
    fail_errno(error, "cannot write %s", path);
    unlink(draft);
    return false;
}

char *file_read(const char *path, size_t limit, size_t *length, GError **error)
{
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return fd_read(fd, path, limit, length, error);
}

char *fd_read(int fd, const char *name, size_t limit, size_t *length, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char chunk[16384];
    ssize_t count = -1;
    while (fd >= 0 && (count = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk))) > 0) {
        if (g_string_append_len(text, chunk, count)->len > limit) {
            g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
            fail(error, ERR_LIMIT, "%s is larger than the limit of %zu bytes (%s)", name, limit, size);
            return NULL;
        }
    }
    if (count < 0) {
        fail_errno(error, "cannot read %s", name);
        return NULL;
    }
    if (length)
        *length = text->len;
    return g_string_free(g_steal_pointer(&text), FALSE);
}

int64_t file_size(const char *path)
{
    struct stat st;
    return stat(path, &st) == 0 ? st.st_size : -1;
}

pid_t file_lock_holder(const char *path)
{
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct flock lock = {.l_type = F_RDLCK};
    if (fd < 0 || fcntl(fd, F_GETLK, &lock) < 0)
        return errno == ENOENT ? 0 : -1;
    return lock.l_type == F_UNLCK ? 0 : lock.l_pid > 0 ? lock.l_pid : -1;
}

bool file_exists(const char *path)
{
    struct stat st;
    return lstat(path, &st) == 0;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *dir_list(const char *dir)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (*name != '.')
            g_ptr_array_add(paths, g_build_filename(dir, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}
