/* What is known of models, whichever program runs them. */
#pragma once

#include <stdint.h>

/* The usual context window of a model, for programs that report none; 0 if unknown. */
int64_t model_window(const char *model);
