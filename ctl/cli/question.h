/* A blocked agent's request, put to the person at the terminal. `blocked` is the outcome that holds it. */
#pragma once

#include "ctl/client/client.h"

enum question_result {
    QUESTION_OPEN, /* asked again */
    QUESTION_ANSWERED,
    QUESTION_ATTACHED, /* the person was in the window, and may have answered there */
    QUESTION_LEFT,     /* the person leaves the agent blocked */
};

void question_ask(json_object *blocked);
/* Acts on the line that has been typed. */
enum question_result question_read(struct client *client, json_object *blocked);
void question_withdraw(const char *why);
