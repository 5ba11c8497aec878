## libumpool-mpi: the only part that links MPI.
EXTRA_DIST += mpi/umpool-mpi.map

if HAVE_MPI
pkginclude_HEADERS += include/umpool/mpi.h
pkgconfig_DATA += umpool-mpi.pc

lib_LTLIBRARIES += lib/libumpool-mpi.la
lib_libumpool_mpi_la_SOURCES = mpi/mpi.c
lib_libumpool_mpi_la_LIBADD = lib/libumpool.la $(MPI_LIBS)
lib_libumpool_mpi_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,defs \
	-Wl,--version-script=$(srcdir)/mpi/umpool-mpi.map
EXTRA_lib_libumpool_mpi_la_DEPENDENCIES = mpi/umpool-mpi.map
endif
