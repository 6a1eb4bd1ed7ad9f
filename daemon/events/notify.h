/* Runs the configured `notify` command for each agent or job that ends or needs a person, one at a time. */
#pragma once

void notify_start(void);
