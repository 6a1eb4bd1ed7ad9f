#include "daemon/harness/abilities.h"

static const struct {
    unsigned ability;
    const char *name;
} names[] = {
    {CAN_MODEL, "model"},
    {CAN_PROVIDER, "provider"},
    {CAN_THINKING, "thinking"},
    {CAN_READ_ONLY, "read-only"},
    {CAN_ASK, "ask"},
    {CAN_EDIT, "edit"},
    {CAN_BYPASS, "bypass"},
    {CAN_TOOLS, "tools"},
    {CAN_DISALLOW_TOOLS, "disallowed_tools"},
    {CAN_EXTENSIONS, "extensions"},
    {CAN_TRUST, "trust"},
    {CAN_RESUME, "resume"},
    {CAN_HEADLESS, "headless"},
    {CAN_COUNT_TURNS, "max_turns"},
};

unsigned permission_ability(const char *mode)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_strcmp0(names[i].name, mode) == 0)
            return names[i].ability & CAN_PERMISSIONS;
    return 0;
}

json_object *abilities_describe(unsigned abilities)
{
    json_object *words = json_object_new_array();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (abilities & names[i].ability)
            json_object_array_add(words, json_object_new_string(names[i].name));
    return words;
}
