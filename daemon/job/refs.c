#include "daemon/job/refs.h"

#include "daemon/job/cache.h"
#include "daemon/job/id.h"

#include <string.h>

json_object *job_candidates(const char *ref, GError **error)
{
    g_autoptr(json_object) jobs = cache_match(ref);
    if (json_count(jobs) || !strchr(ref, ':'))
        return g_steal_pointer(&jobs);
    g_autofree char *host = NULL, *id = NULL;
    if (!job_ref_split(ref, &host, &id, error))
        return NULL;
    json_object_array_add(jobs, job_identity(host, id));
    return g_steal_pointer(&jobs);
}

json_object *job_known(const char *ref)
{
    g_autofree char *host = NULL, *id = NULL;
    return job_ref_split(ref, &host, &id, NULL) ? cache_get(host, id) : NULL;
}
