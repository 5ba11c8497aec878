## Relinked CUDA programs: over the double, and built by nvcc for a GPU.

EXTRA_DIST += $(relinked_cuda_tests) tests/legacy/double/common.sh tests/legacy/cuda/check.h \
	tests/legacy/cuda/habits.cu tests/legacy/cuda/seen.cu tests/legacy/cuda/sort_managed.cu \
	tests/legacy/cuda/walk_malloc.cu
relinked_cuda_tests = tests/legacy/cuda/run.sh tests/legacy/double/habits.sh \
	tests/legacy/double/policies.sh

if HAVE_CUDA
TESTS += $(relinked_cuda_tests)

check_PROGRAMS += tests/legacy-scenes tests/legacy-forks tests/legacy-direct
scene_sources = tests/legacy/double/launches.c tests/legacy/double/relinked.h \
	tests/legacy/double/scene.c tests/legacy/double/scene.h
scene_libs = legacy/announce.lo legacy/family.lo legacy/umpool-anchor.o legacy/libumpool-hooks.a \
	tests/standin/libumpool-double.la

tests_legacy_scenes_SOURCES = $(scene_sources) tests/legacy/double/habits.c \
	tests/legacy/double/main.c tests/legacy/double/policies.c
tests_legacy_scenes_LDADD = $(scene_libs)
tests_legacy_scenes_LDFLAGS = -no-install

tests_legacy_forks_SOURCES = $(scene_sources) tests/legacy/double/forks.c
tests_legacy_forks_LDADD = $(scene_libs)
tests_legacy_forks_LDFLAGS = -no-install

tests_legacy_direct_SOURCES = tests/legacy/double/direct.c
tests_legacy_direct_LDADD = tests/standin/libumpool-double.la
tests_legacy_direct_LDFLAGS = -no-install

relinked_cuda = tests/legacy/cuda/habits tests/legacy/cuda/seen tests/legacy/cuda/sort_managed \
	tests/legacy/cuda/walk_malloc
check_DATA += $(relinked_cuda) tests/legacy/cuda/seen-otherwise
CLEANFILES += $(relinked_cuda) tests/legacy/cuda/seen-otherwise
relinked_needs = tests/legacy/cuda/check.h $(legacyinclude_HEADERS) legacy/libumpool-legacy.la

## As users do, but with run paths that still hold when the build folder is copied elsewhere.
nvcc_relink = $(ump_v_nvcc)$(MKDIR_P) $(@D) && $(NVCC) $(CUDA_ARCH_FLAGS) $(NVCCFLAGS) $< -o $@ \
	-Xlinker '-rpath=$$ORIGIN/../../../legacy/.libs:$$ORIGIN/../../../lib/.libs' \
	$$(PKG_CONFIG_PATH=. $(PKG_CONFIG) --cflags --libs umpool-legacy)

$(relinked_cuda): %: %.cu $(relinked_needs)
	$(nvcc_relink) -O2

cuda_libdirs = $(patsubst -L%,%,$(filter -L%,$(CUDART_PC_LIBS)))
tests/legacy/cuda/seen-otherwise: tests/legacy/cuda/seen.cu $(relinked_needs)
	$(nvcc_relink) -cudart shared --default-stream per-thread -rdc=true \
		$(cuda_libdirs:%=-Xlinker -rpath=%)
endif
