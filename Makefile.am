ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(DEPS_CFLAGS)
AM_CFLAGS = -std=gnu17 -pthread $(WARN_CFLAGS) $(HARDEN_CFLAGS)
LINK_HARDENING = -Wl,-z,relro,-z,now,-z,noexecstack -Wl,--as-needed
AM_LDFLAGS = -pie $(LINK_HARDENING)
ARFLAGS = cr

# Everything but the command line is in one archive, which the unit tests link too.
noinst_LIBRARIES = libppsup.a
libppsup_a_SOURCES =
nodist_libppsup_a_SOURCES =
ppsup_LDADD = libppsup.a $(DEPS_LIBS) -lm
LDADD = $(ppsup_LDADD)

bin_PROGRAMS = ppsup
ppsup_LDFLAGS = $(LINK_MODE) $(LINK_HARDENING)
ppsup_SOURCES = supervisor/cli/main.c supervisor/cli/verb.c supervisor/cli/verb.h \
	supervisor/cli/verbs.h

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = scripts
EXTRA_PROGRAMS =
check_PROGRAMS =
dist_man_MANS =

# Each folder lists its own files, the verbs that front it, and its tests.
UNIT_TESTS =
include common/local.mk
include rules/local.mk
include filters/local.mk
include filters/command/local.mk
include filters/secret/local.mk
include tui/local.mk
include supervisor/audit/local.mk
include supervisor/broker/local.mk
include supervisor/control/local.mk
include supervisor/learn/local.mk
include supervisor/probe/local.mk
include supervisor/run/local.mk
include supervisor/trace/local.mk
include supervisor/view/local.mk
include supervisor/walls/local.mk
include bench/local.mk
include packaging/local.mk
include tests/local.mk
include tests/fuzz/local.mk
include tests/vm/local.mk

# Everything that can be compiled, tests and benchmarks too.
programs: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) $(bin_PROGRAMS) $(check_PROGRAMS) $(EXTRA_PROGRAMS)

clean-local:
	rm -rf fuzz vm $(EXTRA_PROGRAMS)

.PHONY: programs
include tests/agents/local.mk
