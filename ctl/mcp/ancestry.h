/*
 * Some clients, Codex among them, pass a server only a few environment variables. Without the XDG_ and
 * SUBAGENT_ ones it would start a second daemon, and would not know which agent it serves.
 */
#pragma once

/* Sets those that we lack from the nearest ancestor that has any, and our HOME. Takes no other variable. */
void ancestry_restore_environment(void);
