## The built-in policies, in the order in which they are listed. The first is the default.
policy_sources = policies/auto.c
policy_sources += policies/demand.c
policy_sources += policies/prefetch.c
policy_sources += policies/resident.c
policy_sources += policies/read_mostly.c
policy_sources += policies/zero_copy.c
policy_sources += policies/stream.c

lib_libcore_la_SOURCES += $(policy_sources) policies/policies.h
nodist_lib_libcore_la_SOURCES = policies/table.c
CLEANFILES += policies/table.c

## The table of policies is made from that list: read_mostly.c defines "read-mostly".
policy_ids = $(policy_sources:policies/%.c=%)
policies/table.c: $(srcdir)/policies/Makefile.inc
	$(AM_V_GEN)$(MKDIR_P) policies && { \
	    echo '#include "policies/policies.h"'; \
	    printf 'UMP_DECLARE_POLICY(%s);\n' $(policy_ids); \
	    echo 'const struct ump_named_policy ump_built_in_policies[] = {'; \
	    printf '    { "%s", ump_policy_%s },\n' $(foreach id,$(policy_ids),$(subst _,-,$(id)) $(id)); \
	    echo '};'; \
	    echo 'const size_t ump_built_in_policy_count = $(words $(policy_ids));'; \
	} >$@.tmp && mv $@.tmp $@
