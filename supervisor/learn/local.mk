libppsup_a_SOURCES += \
	supervisor/learn/recorder.c \
	supervisor/learn/recorder.h \
	supervisor/learn/recording.h
