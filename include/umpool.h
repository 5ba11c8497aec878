/* umpool: linked lists that run on a GPU. Files that define kernels add <umpool/kernel.h>. */
#ifndef UMPOOL_H
#define UMPOOL_H

#include <umpool/arrays.h>
#include <umpool/base.h>
#include <umpool/compact.h>
#include <umpool/ensemble.h>
#include <umpool/field.h>
#include <umpool/heap.h>
#include <umpool/info.h>
#include <umpool/launch.h>
#include <umpool/list.h>
#include <umpool/order.h>
#include <umpool/pointers.h>
#include <umpool/policy.h>
#include <umpool/pool.h>
#include <umpool/predicate.h>
#include <umpool/relink.h>
#include <umpool/run.h>
#include <umpool/save.h>
#include <umpool/scan.h>
#include <umpool/view.h>

#endif
