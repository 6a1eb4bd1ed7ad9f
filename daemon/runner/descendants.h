/* The processes below the runner. It is a subreaper, so none can leave by forking twice or calling setsid. */
#pragma once

/* Sends `signal`, which may be 0, to each that is not spared, and returns how many took it. */
int descendants_signal(const char *agent_dir, int signal);
/*
 * The same for those of a runner that was killed. They are known only by the variables that they inherited.
 */
int descendants_signal_strays(const char *agent_dir, const char *launch, int signal);
