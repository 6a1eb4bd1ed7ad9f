/* The database's format. Migration N takes it from `user_version` N to N + 1; a released one never changes.
 */
#pragma once

extern const char *const migrations[];
extern const int migration_count;
