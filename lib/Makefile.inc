include_HEADERS += include/umpool.h
pkginclude_HEADERS += \
	include/umpool/allocate.h include/umpool/team.h \
	include/umpool/atomic.h include/umpool/base.h include/umpool/field.h include/umpool/heap.h include/umpool/info.h \
	include/umpool/kernel.h include/umpool/launch.h include/umpool/list.h \
	include/umpool/policy.h include/umpool/pool.h include/umpool/view.h
detaildir = $(pkgincludedir)/detail
detail_HEADERS = include/umpool/detail/access_log.h include/umpool/detail/element.h \
	include/umpool/detail/walk.h include/umpool/detail/each.cuh include/umpool/detail/job.h \
	include/umpool/detail/language.h include/umpool/detail/map.cuh \
	include/umpool/detail/queue_kernel.cuh include/umpool/detail/supply.h \
	include/umpool/detail/deal.h include/umpool/detail/team.cuh include/umpool/detail/together.h

## All the C, without cudart or any kernel, so that tests can put the double under it.
noinst_LTLIBRARIES += lib/libcore.la
lib_libcore_la_LIBADD = $(HWLOC_LIBS) -lm
lib_libcore_la_SOURCES = \
	lib/launch/bracket.c lib/launch/launch.c lib/launch/party.c lib/launch/party.h \
	lib/launch/run.h lib/launch/run_cpu.c lib/launch/run_gpu.c lib/launch/sum.c lib/launch/sum.h \
	lib/launch/wait.c lib/launch/stock.c lib/launch/stock.h lib/launch/stock_steps.h \
	lib/launch/field.c lib/launch/field.h \
	lib/launch/step.c lib/launch/step.h lib/launch/prefix.c lib/launch/prefix.h \
	lib/pool/accesses.c lib/pool/accesses.h lib/pool/acquire_device.c lib/pool/acquire_host.c lib/pool/sides.h \
	lib/pool/scratch.c lib/pool/scratch.h \
	lib/pool/buffer.c lib/pool/buffer.h lib/pool/supply.c lib/pool/supply.h \
	lib/pool/acquire.c lib/pool/acquire.h lib/pool/check.c lib/pool/check.h \
	lib/pool/hazards.c lib/pool/hazards.h lib/pool/info.c lib/pool/layout.c lib/pool/layout.h \
	lib/pool/links.c lib/pool/loss.c lib/pool/loss.h lib/pool/nodes.c \
	lib/pool/pool.c lib/pool/pool.h lib/pool/registry.c lib/pool/registry.h \
	lib/pool/report.c lib/pool/report.h lib/pool/room.c lib/pool/room.h \
	lib/pool/route.c lib/pool/route.h lib/pool/runtime.c lib/pool/runtime.h \
	lib/pool/pace.c lib/pool/pace.h lib/pool/single.c lib/pool/travel.c lib/pool/travel.h \
	policies/auto.c policies/demand.c policies/policies.h policies/prefetch.c \
	policies/read_mostly.c policies/resident.c policies/stream.c policies/zero_copy.c \
	lib/slots/slots.c lib/slots/slots.h \
	lib/backend/backend.h lib/backend/choose.c lib/backend/host.c lib/backend/managed.c \
	lib/backend/mirror.c \
	lib/platform/cuda.h lib/platform/device.c lib/platform/device.h lib/platform/enqueue.h \
	lib/platform/log.c lib/platform/log.h lib/platform/numa.c lib/platform/numa.h \
	lib/platform/options.c lib/platform/options.h lib/platform/pages.c lib/platform/pages.h \
	lib/platform/platform.c lib/platform/platform.h lib/platform/text.c lib/platform/text.h \
	lib/platform/timeline.c lib/platform/timeline.h lib/platform/trace.c lib/platform/trace.h \
	lib/platform/shadow.c lib/platform/shadow.h lib/pool/shadow.c lib/pool/shadow.h \
	lib/launch/audit.c lib/launch/audit.h lib/launch/audit_steps.h \
	lib/platform/draft.c lib/platform/draft.h lib/platform/effort.c lib/platform/effort.h \
	lib/platform/process.c lib/platform/process.h lib/platform/threads.c lib/platform/threads.h \
	lib/pool/fork.c lib/pool/fork.h \
	lib/platform/fence.c lib/platform/fence.h lib/platform/util.h

lib_LTLIBRARIES += lib/libumpool.la
lib_libumpool_la_SOURCES = lib/platform/enqueue.c
lib_libumpool_la_LIBADD = lib/libcore.la $(CUDART_LIBS)
## dlclose must leave it loaded: threads, signals and exit all lead back into it.
lib_libumpool_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete -Wl,-z,defs -Wl,-Bsymbolic-functions \
	-Wl,--version-script=$(srcdir)/lib/umpool.map
EXTRA_lib_libumpool_la_DEPENDENCIES = lib/umpool.map
EXTRA_DIST += lib/umpool.map

if HAVE_CUDA
lib_libcore_la_SOURCES += lib/platform/cuda.c
lib_libumpool_la_SOURCES += lib/launch/sum_kernel.cu lib/launch/prefix_kernel.cu \
	lib/launch/step_kernels.cu
else
lib_libcore_la_SOURCES += lib/platform/cuda_none.c
endif
