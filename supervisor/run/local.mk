libppsup_a_SOURCES += \
	supervisor/run/dirs.c \
	supervisor/run/dirs.h
