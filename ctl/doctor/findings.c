#include "ctl/doctor/doctor.h"

#include "common/text.h"
#include "ctl/render/output.h"

static const struct {
    const char *name;
    enum style style;
} levels[] = {
    [LEVEL_OK] = {"ok", STYLE_GREEN},
    [LEVEL_NOTE] = {"note", STYLE_DIM},
    [LEVEL_WARNING] = {"warning", STYLE_YELLOW},
    [LEVEL_ERROR] = {"error", STYLE_RED},
};

void finding_add(json_object *findings, const char *check, enum level level, const char *fix,
                 const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *raw = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *message = text_summary(raw, 500), *remedy = fix ? text_plain(fix, -1) : NULL;
    json_object *finding = json_object_new_object();
    json_set_str(finding, "check", check);
    json_set_str(finding, "level", levels[level].name);
    json_set_str(finding, "message", message);
    json_set_str(finding, "fix", remedy);
    json_object_array_add(findings, finding);
}

void findings_print(json_object *findings)
{
    JSON_EACH (finding, findings) {
        size_t level = 0;
        while (!json_is(finding, "level", levels[level].name))
            level++;
        g_autoptr(GString) lines = g_string_new(NULL);
        g_autofree char *label = g_strdup_printf("%-8s", levels[level].name);
        g_autofree char *check = text_summary(json_str(finding, "check"), 40);
        out_styled(lines, stdout, levels[level].style, label);
        g_string_append_printf(lines, " %-10s %s", check, json_str(finding, "message"));
        if (json_str(finding, "fix")) {
            g_string_append_printf(lines, "\n%20sfix: ", "");
            out_styled(lines, stdout, STYLE_CYAN, json_str(finding, "fix"));
        }
        puts(lines->str);
    }
}

bool findings_have_error(json_object *findings)
{
    JSON_EACH (finding, findings)
        if (json_is(finding, "level", levels[LEVEL_ERROR].name))
            return true;
    return false;
}
