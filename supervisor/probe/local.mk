libppsup_a_SOURCES += \
	supervisor/probe/attempts.c \
	supervisor/probe/attempts.h \
	supervisor/probe/loader.c \
	supervisor/probe/loader.h \
	supervisor/probe/range.c \
	supervisor/probe/range.h

ppsup_SOURCES += \
	supervisor/cli/doctor.c \
	supervisor/cli/probe.c
