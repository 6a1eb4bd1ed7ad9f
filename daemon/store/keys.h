/* Idempotency keys: a request that repeats a key gets the first one's result. A NULL key does nothing. */
#pragma once

#include "common/json.h"

json_object *keys_recall(const char *method, const char *key);
/* Part of the open transaction, so that the key commits together with what it stands for. */
void keys_remember(const char *method, const char *key, json_object *result);
/* For a request without a result: whether its key is new for this `subject`. It is then remembered. */
bool keys_claim(const char *method, const char *key, const char *subject);
void keys_expire(int64_t before);
