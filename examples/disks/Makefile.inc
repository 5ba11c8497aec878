## The particles example, and its tests. A folder of the program's name would be in its way.

disks_model_sources = examples/disks/disks.h examples/disks/setup.c examples/disks/setup.h \
	examples/example.h
disks_program_sources = $(disks_model_sources) examples/disks/main.c examples/disks/picture.c \
	examples/disks/picture.h

noinst_PROGRAMS += examples/particles
examples_particles_SOURCES = $(disks_program_sources)
examples_particles_LDFLAGS = $(PROGRAM_LDFLAGS)

check_PROGRAMS += tests/particles-all-pairs
TESTS += tests/particles-all-pairs tests/examples/particles.sh
EXTRA_DIST += tests/examples/particles.sh
tests_particles_all_pairs_SOURCES = $(disks_model_sources) tests/examples/all_pairs.c
tests_particles_all_pairs_LDADD = $(examples_particles_LDADD) $(CMOCKA_LIBS)
tests_particles_all_pairs_LDFLAGS = $(PROGRAM_LDFLAGS)

if HAVE_CUDA
examples_particles_LDADD = examples/disks/replica.nv.o lib/libumpool.la $(CUDART_LIBS) -lm

check_PROGRAMS += tests/examples/particles-double
tests_examples_particles_double_SOURCES = $(disks_program_sources) examples/disks/replica.c \
	tests/examples/double_hooks.c
tests_examples_particles_double_LDADD = tests/standin/libumpool-double.la -lm
else
examples_particles_SOURCES += examples/disks/replica.c
tests_particles_all_pairs_SOURCES += examples/disks/replica.c
examples_particles_LDADD = lib/libumpool.la -lm
endif
