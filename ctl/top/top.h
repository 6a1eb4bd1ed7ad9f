/* The dashboard's state. Events and keys change it, and drawing shows all of it afresh. */
#pragma once

#include "ctl/top/link.h"
#include "ctl/top/model.h"
#include "ctl/top/preview.h"
#include "ctl/top/prompt.h"

struct top {
    struct link link;
    struct model model;
    struct preview preview;
    struct prompt prompt;
    json_object *harnesses, *roles; /* as the daemon lists them */

    char *notice; /* stands in the footer until the next key */
    enum style notice_style;
    int first_row, page_rows; /* of the list, as it was last drawn */
    bool pasting, ended;
};

void top_notify(struct top *top, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Shows `error`, if there is one, and returns whether there was. */
bool top_complain(struct top *top, const GError *error);
