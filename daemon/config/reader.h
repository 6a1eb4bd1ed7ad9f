/*
 * YAML as libyaml's tree, read within limits on time and memory. Errors are ERR_CONFIG and name no place: the
 * reader's `line` has that.
 */
#pragma once

#include "daemon/config/document.h"

#include <yaml.h>

enum {
    READER_DEPTH = 32,
    READER_NODE_COST = 16, /* what a node adds to `spent`, beside its text */
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

struct reader {
    const struct document *document;
    yaml_document_t *yaml;
    size_t line;  /* from 0, of what is being read */
    size_t spent; /* on the result so far, which aliases can make far larger than the text */
};

/* Fills `reader->yaml` from a text that holds one document. */
bool reader_load(struct reader *reader, const char *text, GError **error);
const yaml_node_t *reader_node(struct reader *reader, int index);
/* Whether there is no node, or it is empty or a bare null. */
bool reader_is_null(const yaml_node_t *node);
/* Fails for any other kind of node. */
const char *reader_scalar(struct reader *reader, const yaml_node_t *node, GError **error);
