libppsup_a_SOURCES += \
	supervisor/run/agent.c \
	supervisor/run/agent.h \
	supervisor/run/checks.c \
	supervisor/run/dirs.c \
	supervisor/run/dirs.h \
	supervisor/run/drift.c \
	supervisor/run/drift.h \
	supervisor/run/environment.c \
	supervisor/run/environment.h \
	supervisor/run/facts.c \
	supervisor/run/facts.h \
	supervisor/run/git.c \
	supervisor/run/git.h \
	supervisor/run/home.c \
	supervisor/run/home.h \
	supervisor/run/hooks.c \
	supervisor/run/judge.c \
	supervisor/run/judge.h \
	supervisor/run/loop.c \
	supervisor/run/permits.c \
	supervisor/run/permits.h \
	supervisor/run/program.c \
	supervisor/run/program.h \
	supervisor/run/run.c \
	supervisor/run/run.h \
	supervisor/run/setup.c \
	supervisor/run/setup.h \
	supervisor/run/start.c \
	supervisor/run/state.h \
	supervisor/run/watch.c \
	supervisor/run/watch.h

ppsup_SOURCES += \
	supervisor/cli/exec.c \
	supervisor/cli/run_options.c \
	supervisor/cli/run_options.h \
	supervisor/cli/why.c
