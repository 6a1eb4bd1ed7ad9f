/*
 * What the fuzz targets share. A target is a fuzz_one(), which aborts if an input breaks a promise. It runs
 * with a scratch directory as its home, and a database in memory.
 */
#pragma once

#include "common/json.h"

/* `data` has no NUL after it. */
void fuzz_one(const char *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes a file under the scratch directory, and returns its path. */
char *fuzz_write(const char *name, const char *data, size_t size);
/* The size of the next piece of a stream. It depends only on what is `left`, so that a run can be repeated.
 */
size_t fuzz_piece(size_t left);

/* Text for a client is strict JSON in UTF-8. SQLite is the judge, since json-c is lax and wrote it. */
void check_json(const char *text);
/* There is a result, or an error that says something, but not both. */
void check_outcome(bool succeeded, const GError *error);
