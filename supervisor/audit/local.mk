libppsup_a_SOURCES += \
	supervisor/audit/audit.c \
	supervisor/audit/audit.h \
	supervisor/audit/batch.c \
	supervisor/audit/batch.h \
	supervisor/audit/cell.h \
	supervisor/audit/chain.c \
	supervisor/audit/chain.h \
	supervisor/audit/changes.c \
	supervisor/audit/changes.h \
	supervisor/audit/forward.c \
	supervisor/audit/forward.h \
	supervisor/audit/forwarder.c \
	supervisor/audit/journal.c \
	supervisor/audit/journal.h \
	supervisor/audit/listing.c \
	supervisor/audit/listing.h \
	supervisor/audit/message.c \
	supervisor/audit/message.h \
	supervisor/audit/prune.c \
	supervisor/audit/prune.h \
	supervisor/audit/runs.c \
	supervisor/audit/runs.h \
	supervisor/audit/search.c \
	supervisor/audit/search.h \
	supervisor/audit/settings.c \
	supervisor/audit/settings.h \
	supervisor/audit/sheet.c \
	supervisor/audit/sheet.h \
	supervisor/audit/sink.c \
	supervisor/audit/sink.h \
	supervisor/audit/stamp.c \
	supervisor/audit/stamp.h \
	supervisor/audit/store.c \
	supervisor/audit/store.h \
	supervisor/audit/summary.c \
	supervisor/audit/summary.h \
	supervisor/audit/tables.c \
	supervisor/audit/tables.h \
	supervisor/audit/verify.c \
	supervisor/audit/verify.h \
	supervisor/audit/writer.c \
	supervisor/audit/writer.h \
	supervisor/walls/cgroup.c \
	supervisor/walls/cgroup.h \
	supervisor/walls/cgroup_place.c \
	supervisor/walls/limits.c \
	supervisor/walls/limits.h

ppsup_SOURCES += \
	supervisor/cli/log.c \
	supervisor/cli/log.h \
	supervisor/cli/log_read.c \
	supervisor/cli/log_upkeep.c

UNIT_TESTS += tests/unit/audit tests/unit/limits
EXTRA_PROGRAMS += bench/audit_load
EXTRA_DIST += bench/audit.py
