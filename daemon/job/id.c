#include "daemon/job/id.h"

#include "common/text.h"

#include <string.h>

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS
#define SUDO_PREFIX "root-"
#define EXEC_SUFFIX "-exec"

enum {
    TIME_DIGITS = 8,
    LONGEST_ID = 64,
    LONGEST_HOST = 255
};

char *job_id_new(int64_t now, bool sudo, bool exec)
{
    char time[TIME_DIGITS + 1] = "";
    for (int i = TIME_DIGITS; i-- > 0; now /= 36)
        time[i] = (G_CSET_DIGITS G_CSET_a_2_z)[now % 36];
    return g_strdup_printf("%s%s-%08x%s", sudo ? SUDO_PREFIX : "", time, g_random_int(),
                           exec ? EXEC_SUFFIX : "");
}

bool job_id_is_sudo(const char *id)
{
    return g_str_has_prefix(id, SUDO_PREFIX);
}

bool job_id_is_exec(const char *id)
{
    return g_str_has_suffix(id, EXEC_SUFFIX);
}

int64_t job_id_time(const char *id)
{
    id += job_id_is_sudo(id) ? strlen(SUDO_PREFIX) : 0;
    return strspn(id, ALPHANUMERIC) == TIME_DIGITS && id[TIME_DIGITS] ? g_ascii_strtoll(id, NULL, 36) : 0;
}

json_object *job_identity(const char *host, const char *id)
{
    json_object *job = json_object_new_object();
    g_autofree char *ref = g_strconcat(host, ":", id, NULL);
    json_set_str(job, "ref", ref);
    json_set_str(job, "id", id);
    json_set_str(job, "host", host);
    return job;
}

static bool consists_of(const char *text, const char *allowed, size_t longest)
{
    size_t length = strspn(text, allowed);
    return length > 0 && length <= longest && !text[length];
}

bool job_id_check(const char *id, GError **error)
{
    if (consists_of(id, ALPHANUMERIC "-", LONGEST_ID))
        return true;
    g_autofree char *shown = text_summary(id, LONGEST_ID);
    return fail(error, ERR_USAGE, "\"%s\" is not a job id, which has only letters, digits and dashes", shown);
}

bool job_host_check(const char *host, GError **error)
{
    if (*host != '-' && consists_of(host, ALPHANUMERIC "-_.@:/+[]", LONGEST_HOST))
        return true;
    g_autofree char *shown = text_summary(host, LONGEST_ID);
    return fail(error, ERR_USAGE,
                "\"%s\" is not a host; give [USER@]NAME as you would to ssh, or " HOST_LOCAL, shown);
}

bool job_ref_split(const char *ref, char **host, char **id, GError **error)
{
    const char *colon = strrchr(ref, ':');
    *host = g_strndup(ref, colon ? (size_t)(colon - ref) : 0);
    *id = g_strdup(colon ? colon + 1 : ref);
    return job_host_check(*host, error) && job_id_check(*id, error);
}
