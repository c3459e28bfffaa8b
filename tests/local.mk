# cmocka programs. A folder adds its own to UNIT_TESTS; tests/unit/NAME is built from NAME.c.
if HAVE_CMOCKA
check_PROGRAMS += $(UNIT_TESTS)
LDADD += $(CMOCKA_LIBS)
endif

EXTRA_DIST += tests/e2e $(srcdir)/tests/programs/*.c tests/unit/unit.h pytest.ini

# One runner for both kinds: pytest runs the cmocka programs as well.
PYTEST = /usr/bin/python3 -B -m pytest
check-local: ppsup $(check_PROGRAMS)
	PPSUP_BUILD='$(abs_builddir)' $(PYTEST) $(srcdir)/tests/e2e $(PYTEST_FLAGS)

installcheck-local:
	PPSUP_BUILD='$(DESTDIR)$(bindir)' $(PYTEST) $(srcdir)/tests/e2e/test_exec.py -k build_and_commit
