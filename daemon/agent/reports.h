/* Applies what a program, its harness and its runner report to the agent's record. It commits nothing. */
#pragma once

#include "daemon/agent/agent.h"

void reports_from_journal(struct agent *agent, json_object *record);
void reports_from_harness(struct session *session, const struct report *report);
/* Takes the prompt that is being sent as accepted, on other evidence than the program's word. */
void reports_infer_acceptance(struct agent *agent);
