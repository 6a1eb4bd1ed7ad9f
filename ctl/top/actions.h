/* What keys ask of the daemon. Those that take an item are called only with one that they apply to. */
#pragma once

#include "ctl/top/top.h"

void action_spawn(struct top *top, struct item *unused);
void action_answer(struct top *top, struct item *agent);
void action_attach(struct top *top, struct item *agent);
void action_send(struct top *top, struct item *agent);
void action_merge(struct top *top, struct item *agent);
void action_interrupt(struct top *top, struct item *agent);
void action_resume(struct top *top, struct item *agent);
void action_stop(struct top *top, struct item *item);
void action_remove(struct top *top, struct item *item);
