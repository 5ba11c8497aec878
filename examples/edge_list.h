/* A graph from a text file, with its sparse ids numbered 0, 1, ... None of this involves a pool. */
#pragma once

#include "edge_file.h"

struct edge_list {
    uint64_t *ids; /* of the vertices, rising */
    size_t vertex_count;
    struct pair *edges; /* indices into `ids`; sorted by `to`, and distinct */
    size_t edge_count;
};

/* Reads `path`, or standard input for "-". Bad input, or no edge at all, ends the program. */
struct edge_list edge_list_read(const char *path);

void edge_list_free(struct edge_list *list);
