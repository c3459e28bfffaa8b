libppsup_a_SOURCES += \
	supervisor/trace/carry.c \
	supervisor/trace/carry.h \
	supervisor/trace/control.h \
	supervisor/trace/exec.c \
	supervisor/trace/exec.h \
	supervisor/trace/files.c \
	supervisor/trace/files.h \
	supervisor/trace/filter.c \
	supervisor/trace/filter.h \
	supervisor/trace/lane.c \
	supervisor/trace/lane.h \
	supervisor/trace/looks.c \
	supervisor/trace/looks.h \
	supervisor/trace/memory.c \
	supervisor/trace/memory.h \
	supervisor/trace/parked.c \
	supervisor/trace/parked.h \
	supervisor/trace/proxy.c \
	supervisor/trace/proxy.h \
	supervisor/trace/reach.c \
	supervisor/trace/reach.h \
	supervisor/trace/record.c \
	supervisor/trace/record.h \
	supervisor/trace/request.c \
	supervisor/trace/request.h \
	supervisor/trace/sockets.c \
	supervisor/trace/sockets.h \
	supervisor/trace/stack.c \
	supervisor/trace/stack.h \
	supervisor/trace/state.h \
	supervisor/trace/stops.c \
	supervisor/trace/stops.h \
	supervisor/trace/syscalls.c \
	supervisor/trace/syscalls.h \
	supervisor/trace/tasks.c \
	supervisor/trace/tasks.h \
	supervisor/trace/tracer.c \
	supervisor/trace/tracer.h \
	supervisor/trace/vouch.c \
	supervisor/trace/vouch.h \
	supervisor/trace/arch/arch.h

if ARCH_X86_64
libppsup_a_SOURCES += supervisor/trace/arch/x86_64.c
else
libppsup_a_SOURCES += supervisor/trace/arch/aarch64.c
endif

# The same program with a tracer that allows everything, to show that the walls hold alone.
check_PROGRAMS += tests/ppsup-blind
tests_ppsup_blind_SOURCES = $(ppsup_SOURCES) tests/programs/blind.c
tests_ppsup_blind_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=request_decode,--wrap=exec_confirm
