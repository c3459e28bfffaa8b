libppsup_a_SOURCES += \
	supervisor/audit/audit.c \
	supervisor/audit/audit.h \
	supervisor/audit/batch.c \
	supervisor/audit/batch.h \
	supervisor/audit/chain.c \
	supervisor/audit/chain.h \
	supervisor/audit/field.h \
	supervisor/audit/journal.c \
	supervisor/audit/journal.h \
	supervisor/audit/schema.c \
	supervisor/audit/schema.h \
	supervisor/audit/stamp.c \
	supervisor/audit/stamp.h \
	supervisor/audit/store.c \
	supervisor/audit/store.h \
	supervisor/audit/thread.h \
	supervisor/audit/writer.c \
	supervisor/audit/writer.h \
	supervisor/walls/cgroup.c \
	supervisor/walls/cgroup.h \
	supervisor/walls/cgroup_place.c \
	supervisor/walls/limits.c \
	supervisor/walls/limits.h

UNIT_TESTS += tests/unit/limits
