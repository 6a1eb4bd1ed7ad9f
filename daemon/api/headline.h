/* Keeps the counts in `systemctl status` up to date. Only events wake it. */
#pragma once

void headline_start(void);
