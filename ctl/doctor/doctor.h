/* The checks of `subagentctl doctor`. Each adds to `findings`, an array of {check, level, message, fix}. */
#pragma once

#include "ctl/client/client.h"

enum level {
    LEVEL_OK,
    LEVEL_NOTE,    /* nothing is wrong, but there is something to be had */
    LEVEL_WARNING, /* something may not work */
    LEVEL_ERROR,   /* something does not work */
};

/* `fix` is NULL only at LEVEL_OK. */
void finding_add(json_object *findings, const char *check, enum level level, const char *fix,
                 const char *format, ...) G_GNUC_PRINTF(5, 6);
void findings_print(json_object *findings);
bool findings_have_error(json_object *findings);

/* `health` is what `subagentd --inspect health` says. */
void check_programs(json_object *findings, json_object *health);
/* Returns whether a daemon could start on them. */
bool check_files(json_object *findings, json_object *health);
void check_daemon(json_object *findings, json_object *health, struct client *client);
void check_service(json_object *findings);
