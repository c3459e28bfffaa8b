libppsup_a_SOURCES += \
	filters/actor.c \
	filters/actor.h \
	filters/assessment.c \
	filters/behaviour.c \
	filters/call.c \
	filters/call.h \
	filters/canary.c \
	filters/canary.h \
	filters/containment.c \
	filters/data_loss.c \
	filters/disposable.c \
	filters/disposable.h \
	filters/egress.c \
	filters/egress_rate.c \
	filters/filter.h \
	filters/flow.c \
	filters/flow.h \
	filters/gate.c \
	filters/hosts.h \
	filters/meter.h \
	filters/notes.h \
	filters/operation.c \
	filters/path_rules.c \
	filters/pipeline.c \
	filters/pipeline.h \
	filters/places.c \
	filters/places.h \
	filters/rate.c \
	filters/remembered.c \
	filters/remembered.h \
	filters/reputation.c \
	filters/sensitive.c \
	filters/sensitive.h \
	filters/shape.c \
	filters/sockets.c \
	filters/sockets.h \
	filters/table.c \
	filters/table.h \
	filters/taint.c \
	filters/trail.c \
	filters/trail.h \
	supervisor/run/lookalike.c \
	supervisor/run/lookalike.h

UNIT_TESTS += tests/unit/filters tests/unit/gate tests/unit/lookalike tests/unit/taint
EXTRA_DIST += tests/unit/scene.h
EXTRA_PROGRAMS += bench/scoring
