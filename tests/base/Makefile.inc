## Parts of the library alone. None of them reaches CUDA, so the linker leaves that out.

unit_support = tests/support/check.c tests/support/check.h tests/unit/messages.c tests/unit/messages.h
unit_libs = lib/libcore.la $(CMOCKA_LIBS)
unit_tests = tests/unit/options tests/unit/policies tests/unit/slots tests/unit/text

check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)

tests_unit_options_SOURCES = $(unit_support) tests/unit/options.c
tests_unit_options_LDADD = $(unit_libs)
tests_unit_policies_SOURCES = $(unit_support) tests/unit/policies.c
tests_unit_policies_LDADD = $(unit_libs)
tests_unit_slots_SOURCES = $(unit_support) tests/unit/slots.c
tests_unit_slots_LDADD = $(unit_libs)
tests_unit_text_SOURCES = $(unit_support) tests/unit/text.c
tests_unit_text_LDADD = $(unit_libs)

faulty_disk = tests/support/disk.c tests/support/disk.h tests/support/folder.c tests/support/folder.h
faulty_disk_flags = -Wl,--wrap=pwrite,--wrap=fsync,--wrap=renameat,--wrap=openat

unit_tests += tests/unit/draft
tests_unit_draft_SOURCES = $(unit_support) $(faulty_disk) tests/unit/draft.c
tests_unit_draft_LDADD = $(unit_libs)
tests_unit_draft_LDFLAGS = $(faulty_disk_flags)
