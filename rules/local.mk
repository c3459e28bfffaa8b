libppsup_a_SOURCES += \
	rules/compare.c \
	rules/compare.h \
	rules/compare_files.c \
	rules/compare_hosts.c \
	rules/compose.c \
	rules/compose.h \
	rules/document.c \
	rules/document.h \
	rules/embedded.h \
	rules/glob.c \
	rules/glob.h \
	rules/host.c \
	rules/host.h \
	rules/import.c \
	rules/import.h \
	rules/import_openshell.c \
	rules/import_srt.c \
	rules/importer.h \
	rules/index.c \
	rules/index.h \
	rules/inference.c \
	rules/inference.h \
	rules/load.c \
	rules/load.h \
	rules/narrow.c \
	rules/narrow.h \
	rules/pathspec.c \
	rules/pathspec.h \
	rules/policy.c \
	rules/policy.h \
	rules/ruling.c \
	rules/ruling.h \
	rules/ruling_host.c \
	rules/schema.c \
	rules/schema.h \
	rules/section_files.c \
	rules/section_network.c \
	rules/section_settings.c \
	rules/sections.h \
	rules/spelling.c \
	rules/spelling.h \
	rules/write.c \
	rules/write.h

ppsup_SOURCES += \
	supervisor/cli/policy.c \
	supervisor/cli/policy_size.c \
	supervisor/cli/policy_size.h

PROFILES = \
	rules/profiles/claude-code.yaml \
	rules/profiles/codex.yaml \
	rules/profiles/default.yaml \
	rules/profiles/guards.yaml \
	rules/profiles/strict.yaml \
	rules/profiles/system.yaml
EXTRA_DIST += rules/embed.sh $(PROFILES)

nodist_libppsup_a_SOURCES += rules/shipped_profiles.c
CLEANFILES += rules/shipped_profiles.c
rules/shipped_profiles.c: rules/embed.sh $(PROFILES)
	$(AM_V_GEN)$(MKDIR_P) rules && (cd $(srcdir) && sh rules/embed.sh shipped_profiles $(PROFILES)) \
		>$@.new && mv $@.new $@

UNIT_TESTS += tests/unit/compose tests/unit/glob tests/unit/host tests/unit/layers tests/unit/ruling
EXTRA_DIST += tests/unit/policies.h

dist_man_MANS += man/ppsup-policy.5

EXTRA_PROGRAMS += bench/ruling
