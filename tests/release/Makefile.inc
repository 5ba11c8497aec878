## What a release promises: its binary interface, and man pages that match the code.

release_tests = tests/release/abi.sh tests/release/layers.sh tests/release/man.sh
TESTS += $(release_tests)
EXTRA_DIST += $(release_tests) tests/release/abi.txt tests/release/describe-abi \
	tests/release/layouts.awk

check_PROGRAMS += man/environment
man_environment_LDADD = lib/libumpool.la
man_environment_LDFLAGS = $(PROGRAM_LDFLAGS)

## These rewrite sources, after a change that is meant.
.PHONY: update-abi update-man
update-abi:
	CC='$(CC)' bash $(srcdir)/tests/release/describe-abi >abi.new
	mv abi.new $(srcdir)/tests/release/abi.txt

update-man: man/environment
	man/environment <$(srcdir)/man/umpool-env.7 >umpool-env.new
	mv umpool-env.new $(srcdir)/man/umpool-env.7

TESTS += tests/release/manual.sh
EXTRA_DIST += tests/release/manual.sh build-aux/api.awk

.PHONY: update-docs
update-docs: update-man
	export LC_ALL=C && $(AWK) -f $(srcdir)/build-aux/api.awk $(srcdir)/include/umpool/*.h >api.new
	mv api.new $(srcdir)/docs/api.md
	man/environment --markdown <$(srcdir)/docs/options.md >options.new
	mv options.new $(srcdir)/docs/options.md
