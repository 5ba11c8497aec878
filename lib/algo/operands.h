/* Checks what the user passes to an algorithm: parts of nodes, element types and predicates. */
#pragma once

#include "algo/order.h"
#include "algo/steps.h"
#include "algo/task.h"
#include <umpool/field.h>
#include <umpool/predicate.h>

/* It must lie inside a node, and have that alignment in all of them. */
ump_status ump_part_check(const char *call, const struct ump_pool *pool, struct ump_part part,
                          size_t alignment);

/* For a part of the order's nodes or of its owners, which must also spare links and heads. */
ump_status ump_part_check_output(const char *call, const struct ump_order *order,
                                 const struct ump_pool *pool, struct ump_part part,
                                 size_t alignment);

/* Elements are the numbers of <umpool/detail/element.h>. */
size_t ump_element_of(enum ump_type type);

/* Whether values of one can be copied as bytes to the other. */
bool ump_elements_agree(size_t a, size_t b);

/* How values get from one element to the other. It refuses a pair that could change an integer. */
ump_status ump_conversion_between(const char *call, const struct ump_pool *pool, size_t from,
                                  size_t to, struct ump_conversion *conversion);

ump_status ump_refuse_elements(const char *call, const struct ump_pool *pool, size_t from,
                               size_t to);

/* Before ump_task_run: checks the predicate, and makes it the task's kernel. */
ump_status ump_predicate_adopt(struct ump_task *task, const struct ump_predicate *predicate);

/* Sets flags[rank] to 1 or 0, for each rank of the task's order. */
void ump_predicate_flag(struct ump_task *task, const struct ump_predicate *predicate,
                        uint32_t *flags);
