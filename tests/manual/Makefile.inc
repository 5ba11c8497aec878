TESTS += tests/manual/manual.sh
EXTRA_DIST += tests/manual/manual.sh build-aux/api.awk

.PHONY: update-docs
update-docs: update-man
	export LC_ALL=C && $(AWK) -f $(srcdir)/build-aux/api.awk $(srcdir)/include/umpool/*.h >api.new
	mv api.new $(srcdir)/docs/api.md
	man/environment --markdown <$(srcdir)/docs/options.md >options.new
	mv options.new $(srcdir)/docs/options.md
