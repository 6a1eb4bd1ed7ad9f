#include "daemon/harness/reading.h"

#include "common/schema.h"

bool rows_match(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

const char *tool_subject(json_object *input)
{
    for (const char *const *key = CHOICES("command", "file_path", "notebook_path", "pattern", "dir_path",
                                          "url", "query", "skill", "plan", "description");
         *key; key++)
        if (json_str(input, *key))
            return json_str(input, *key);
    return NULL;
}

/* Only near the start, or so labelled: any other number may be a count of tokens or a line. */
static int64_t quoted_status(const char *message)
{
    g_autoptr(GRegex) pattern = g_regex_new("(?:^\\D{0,40}\\b|(?:code|status)\\W{1,4})([45]\\d\\d)\\b",
                                            G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *digits =
        g_regex_match(pattern, message, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return digits ? g_ascii_strtoll(digits, NULL, 10) : 0;
}

const char *model_failure_reason(int64_t status, const char *message)
{
    message = message ? message : "";
    status = status >= 400 ? status : quoted_status(message);
    if (status == 402 || status == 429 ||
        rows_match("(?i)quota|usage limit|rate.?limit|credit balance|RESOURCE_EXHAUSTED", message))
        return "quota";
    if (status == 401 || status == 403 ||
        rows_match("(?i)api.?key|authenticat|oauth|PERMISSION_DENIED", message))
        return "auth";
    return "model_error";
}
