/* The user's systemd, through systemctl. */
#pragma once

#include "common/error.h"

/* The value of one of a unit's properties, to be freed. NULL if the manager does not answer. */
char *manager_property(const char *unit, const char *property);
/* Whether the daemon on our socket is systemd's to start. */
bool manager_owns_socket(void);
/* Has it listen again after it was stopped or has failed, or for the first time since it was enabled. */
bool manager_start_socket(GError **error);
