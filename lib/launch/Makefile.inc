## The driver that runs kernels, algorithms and brackets.
lib_libcore_la_SOURCES += lib/launch/audit.c lib/launch/audit.h lib/launch/audit_steps.h \
	lib/launch/bracket.c lib/launch/field.c lib/launch/field.h lib/launch/launch.c \
	lib/launch/party.c lib/launch/party.h lib/launch/prefix.c lib/launch/prefix.h lib/launch/run.h \
	lib/launch/run_cpu.c lib/launch/run_gpu.c lib/launch/step.c lib/launch/step.h lib/launch/stock.c \
	lib/launch/stock.h lib/launch/stock_steps.h lib/launch/sum.c lib/launch/sum.h lib/launch/wait.c
if HAVE_CUDA
lib_libumpool_la_SOURCES += lib/launch/prefix_kernel.cu lib/launch/step_kernels.cu \
	lib/launch/sum_kernel.cu
endif
