/*
 * Copies a program's output to a file and to the pane. The file keeps its size, so offsets in it stay true,
 * but what has left the rolling tail becomes a hole.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct output {
    int pipe; /* non-blocking; -1 after its end */
    int file;
    int terminal; /* non-blocking, or -1 */
    bool paused;  /* the terminal takes nothing, as after C-s */
    off_t size, hole_end;
};

/* Copies one chunk, and returns whether there was one. */
bool output_copy(struct output *output);

/* Waits, for a second at most, until the pane shows all that was written to it. */
void output_await_screen(void);
