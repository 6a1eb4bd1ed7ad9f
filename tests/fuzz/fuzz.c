#include "tests/fuzz/fuzz.h"

#include "common/file.h"
#include "daemon/store/store.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *scratch;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* GLib's own way to die is a breakpoint, after which libFuzzer does not save the input. */
static void on_complaint(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING)) {
        fprintf(stderr, "%s\n", message);
        abort();
    }
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    g_log_set_default_handler(on_complaint, NULL);
    signal(SIGPIPE, SIG_IGN);
    scratch = g_dir_make_tmp("fuzz-XXXXXX", NULL);
    g_assert_nonnull(scratch);
    atexit(remove_scratch);
    const char *homes[] = {"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"};
    for (size_t i = 0; i < G_N_ELEMENTS(homes); i++)
        g_setenv(homes[i], scratch, true);
    /* With no name, SQLite makes a private database that leaves no file. */
    g_assert_true(store_open("", NULL));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one((const char *)data, size);
    return 0;
}

char *fuzz_write(const char *name, const char *data, size_t size)
{
    char *path = g_build_filename(scratch, name, NULL);
    g_autofree char *dir = g_path_get_dirname(path);
    g_mkdir_with_parents(dir, 0700);
    /* Replacing a file in place would make some file systems flush it. */
    unlink(path);
    auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    g_assert_true(fd_write(fd, data, size));
    return path;
}

size_t fuzz_piece(size_t left)
{
    return 1 + 7919 % left;
}

void check_json(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL) || !store_get_int("SELECT json_valid(?)", "s", text))
        g_error("not JSON: %s", text);
}

void check_outcome(bool succeeded, const GError *error)
{
    g_assert_true(succeeded ? !error : error && *error->message);
}
