/*
 * A job's id is its start time in base 36 and a random tail, as in mf3k2x1a-9c41d07e. That of a job run by
 * sudo starts with "root-", and that of an exec ends with "-exec". Its reference is HOST:ID.
 */
#pragma once

#include "common/json.h"

#include <stdint.h>

#define HOST_LOCAL "local"

char *job_id_new(int64_t now, bool sudo, bool exec);
bool job_id_is_sudo(const char *id);
bool job_id_is_exec(const char *id);
/* 0 if the id is not one of ours. */
int64_t job_id_time(const char *id);

/* {ref, id, host} */
json_object *job_identity(const char *host, const char *id);

/* Only what passes these reaches a shell or ssh. */
bool job_id_check(const char *id, GError **error);
bool job_host_check(const char *host, GError **error);
/* Splits and checks HOST:ID. The parts are the caller's to free, even after a failure. */
bool job_ref_split(const char *ref, char **host, char **id, GError **error);
