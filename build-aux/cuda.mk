## Rules for nvcc. Per-target flags do not reach them: use AM_CPPFLAGS or AM_NVCCFLAGS.

## Forwarding lets libtool's -fPIC through. libtool would split "-Xcompiler FLAG", hence the "=".
## C++ warns about members that a designated initialiser leaves out, which is normal in C.
AM_NVCCFLAGS = -O3 -std=c++17 -lineinfo $(CUDA_ARCH_FLAGS) --Werror=cross-execution-space-call \
	-forward-unknown-to-host-compiler \
	-Xcompiler=-fvisibility=hidden,-Wall,-Wextra,-Wno-missing-field-initializers
if WERROR
AM_NVCCFLAGS += --Werror=all-warnings -Xcompiler=-Werror
endif

ump_v_nvcc = $(ump_v_nvcc_@AM_V@)
ump_v_nvcc_ = $(ump_v_nvcc_@AM_DEFAULT_V@)
ump_v_nvcc_0 = @echo "  NVCC    " $@;

## One folder holds the dependencies of every object, so one line includes them all.
nvcc_depdir = .nvcc-deps
nvcc_depfile = $(nvcc_depdir)/$(subst /,-,$@).d
nvcc_prepare = $(ump_v_nvcc)$(MKDIR_P) $(@D) $(nvcc_depdir)
nvcc_compile = $(NVCC_LAUNCHER) $(NVCC) $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_NVCCFLAGS) $(NVCCFLAGS) \
	-MMD -MP -MT $@ -MF $(nvcc_depfile) -c -o $@
## config.h names the architectures, so choosing others rebuilds the kernels.
nvcc_finish = echo '$@: config.h' >>$(nvcc_depfile)

SUFFIXES = .cu

.cu.lo:
	$(nvcc_prepare) && \
	$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(nvcc_compile) $< && $(nvcc_finish)

.cu.o:
	$(nvcc_prepare) && $(nvcc_compile) $< && $(nvcc_finish)

## A kernel file written in C, compiled as users do. List DIR/NAME.nv.o in a program's LDADD.
%.nv.o: %.c
	$(nvcc_prepare) && $(nvcc_compile) -x cu $< && $(nvcc_finish)

-include $(wildcard $(nvcc_depdir)/*.d)

MOSTLYCLEANFILES += */*.nv.o */*/*.nv.o */*/*/*.nv.o $(nvcc_depdir)/*.d
