libppsup_a_SOURCES += \
	filters/actor.h \
	filters/call.h \
	filters/filter.h \
	filters/pipeline.h
