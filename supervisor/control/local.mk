libppsup_a_SOURCES += \
	common/child.c common/child.h \
	rules/answers.c rules/answers.h rules/answers_file.c \
	rules/forbidden.h \
	rules/versioned.c rules/versioned.h \
	supervisor/control/auth.c supervisor/control/auth.h \
	supervisor/control/client.c supervisor/control/client.h \
	supervisor/control/feed.c supervisor/control/feed.h \
	supervisor/control/history.c supervisor/control/history.h \
	supervisor/control/notify.c supervisor/control/notify.h \
	supervisor/control/proposal.c supervisor/control/proposal.h \
	supervisor/control/questions.c supervisor/control/questions.h \
	supervisor/control/recent.c supervisor/control/recent.h \
	supervisor/control/requests.c supervisor/control/requests.h \
	supervisor/control/server.c supervisor/control/server.h \
	supervisor/control/settings.c supervisor/control/settings.h \
	supervisor/control/shown.c supervisor/control/shown.h \
	supervisor/control/sockets.c supervisor/control/sockets.h \
	supervisor/run/terminal.c supervisor/run/terminal.h \
	supervisor/run/terminal_outer.c supervisor/run/terminal_outer.h \
	supervisor/run/terminal_relay.c supervisor/run/terminal_relay.h \
	supervisor/run/terminal_screen.c supervisor/run/terminal_screen.h

ppsup_SOURCES += supervisor/cli/answers.c supervisor/cli/approve.c supervisor/cli/grant.c \
	supervisor/cli/kill.c supervisor/cli/pending.c supervisor/cli/ps.c \
	supervisor/cli/reload.c supervisor/cli/token.c

UNIT_TESTS += tests/unit/answers tests/unit/questions
EXTRA_PROGRAMS += bench/control
EXTRA_DIST += bench/terminal.py
