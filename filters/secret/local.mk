libppsup_a_SOURCES += \
	filters/leak.c \
	filters/leak.h \
	filters/secret/decode.c \
	filters/secret/decode.h \
	filters/secret/filter.c \
	filters/secret/redact.c \
	rules/automaton.c \
	rules/automaton.h \
	rules/command_index.c \
	rules/command_index.h \
	rules/expression.c \
	rules/expression.h \
	rules/literals.c \
	rules/literals.h \
	rules/pattern_rule.c \
	rules/pattern_rule.h \
	rules/patterns.c \
	rules/patterns.h \
	rules/secret_index.c \
	rules/secret_index.h

PATTERN_FILES = \
	$(srcdir)/rules/patterns/commands-files.yaml \
	$(srcdir)/rules/patterns/commands-git.yaml \
	$(srcdir)/rules/patterns/commands-network.yaml \
	$(srcdir)/rules/patterns/commands-services.yaml \
	$(srcdir)/rules/patterns/commands-system.yaml \
	$(srcdir)/rules/patterns/secrets-ai.yaml \
	$(srcdir)/rules/patterns/secrets-cloud.yaml \
	$(srcdir)/rules/patterns/secrets-development.yaml \
	$(srcdir)/rules/patterns/secrets-general.yaml \
	$(srcdir)/rules/patterns/secrets-services.yaml

nodist_libppsup_a_SOURCES += rules/shipped_patterns.c
CLEANFILES += rules/shipped_patterns.c
EXTRA_DIST += rules/patterns tests/unit/made_up.h tests/unit/shipped_rules.h

rules/shipped_patterns.c: $(srcdir)/rules/patterns/compile.awk $(PATTERN_FILES)
	$(AM_V_GEN)$(MKDIR_P) rules && \
		$(AWK) -f $(srcdir)/rules/patterns/compile.awk $(PATTERN_FILES) >$@.new && mv $@.new $@

UNIT_TESTS += tests/unit/leak tests/unit/patterns
EXTRA_PROGRAMS += bench/patterns
