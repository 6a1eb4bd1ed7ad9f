/* Help, from the descriptors. */
#pragma once

#include "ctl/cli/command.h"

#include <stdio.h>

void help_print_overview(FILE *stream);
void help_print(const struct command *command);
