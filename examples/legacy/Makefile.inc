## One old program, and the three steps of docs/porting.md. Steps 1 and 2 are relinked: these
## flags are those of `pkg-config umpool-legacy`, with run paths that let the build folder move.

relink_header = $(top_srcdir)/include/umpool/legacy/aliases.h
relink_libs = legacy/libumpool-legacy.la lib/libumpool.la
relink_ldflags = $(PROGRAM_LDFLAGS) '-Wl,-rpath,$$ORIGIN/../legacy/.libs'
cells_headers = examples/legacy/cells.h examples/legacy/gpu.h examples/legacy/model.h

noinst_PROGRAMS += examples/legacy-original examples/legacy-relinked examples/legacy-gathered \
	examples/legacy-ported

examples_legacy_original_SOURCES = examples/legacy/original.c $(cells_headers)

examples_legacy_relinked_SOURCES = $(cells_headers)
examples_legacy_relinked_CPPFLAGS = $(AM_CPPFLAGS) -include $(relink_header)
examples_legacy_relinked_LDFLAGS = $(relink_ldflags)

examples_legacy_gathered_SOURCES = $(cells_headers)
examples_legacy_gathered_CPPFLAGS = $(examples_legacy_relinked_CPPFLAGS)
examples_legacy_gathered_LDFLAGS = $(relink_ldflags)

examples_legacy_ported_SOURCES = examples/legacy/model.h
examples_legacy_ported_LDFLAGS = $(PROGRAM_LDFLAGS)

if HAVE_CUDA
relink_cuda_libs = legacy/libumpool-hooks.a $(relink_libs) $(CUDART_LIBS)
examples_legacy_relinked_LDADD = examples/legacy/relinked.aliased.nv.o $(relink_cuda_libs)
examples_legacy_gathered_LDADD = examples/legacy/gathered.aliased.nv.o $(relink_cuda_libs)
examples_legacy_ported_LDADD = examples/legacy/ported.nv.o lib/libumpool.la $(CUDART_LIBS)
else
examples_legacy_relinked_SOURCES += examples/legacy/relinked.c
examples_legacy_relinked_LDADD = $(relink_libs)
examples_legacy_gathered_SOURCES += examples/legacy/gathered.c
examples_legacy_gathered_LDADD = $(relink_libs)
examples_legacy_ported_SOURCES += examples/legacy/ported.c
examples_legacy_ported_LDADD = lib/libumpool.la
endif

%.aliased.nv.o: %.c
	$(nvcc_prepare) && $(nvcc_compile) -include $(relink_header) -x cu $< && $(nvcc_finish)
