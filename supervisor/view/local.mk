libppsup_a_SOURCES += \
	supervisor/view/git_config.c \
	supervisor/view/git_config.h \
	supervisor/view/git_files.c \
	supervisor/view/git_files.h \
	supervisor/view/git_index.c \
	supervisor/view/git_index.h \
	supervisor/view/grants.c \
	supervisor/view/grants.h \
	supervisor/view/guards.c \
	supervisor/view/guards.h \
	supervisor/view/hard_links.c \
	supervisor/view/hard_links.h \
	supervisor/view/plan.c \
	supervisor/view/plan.h \
	supervisor/view/resolve.c \
	supervisor/view/resolve.h \
	supervisor/view/scan.c \
	supervisor/view/scan.h

UNIT_TESTS += tests/unit/resolve
