/* Takes libFuzzer's place in an ordinary build: runs a target on each of the named files and directories. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

static int replay(const char *path)
{
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    if (dir) {
        int count = 0;
        for (const char *name; (name = g_dir_read_name(dir));) {
            g_autofree char *entry = g_build_filename(path, name, NULL);
            count += replay(entry);
        }
        return count;
    }
    fprintf(stderr, "%s\n", path);
    g_autofree char *text = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(path, &text, &size, NULL));
    /* Without the NUL that was added, which would hide a read past the end. */
    g_autofree char *exact = g_memdup2(text, MAX(size, 1));
    fuzz_one(exact, size);
    return 1;
}

int main(int argc, char **argv)
{
    LLVMFuzzerInitialize(&argc, &argv);
    int count = 0;
    for (int i = 1; i < argc; i++)
        count += replay(argv[i]);
    return count == 0;
}
