EXTRA_PROGRAMS += bench/calls bench/null_tracer
EXTRA_DIST += bench/soak.py bench/speed.py bench/workloads.py

.PHONY: bench
bench: ppsup bench/calls bench/null_tracer
	/usr/bin/python3 -B $(srcdir)/bench/speed.py --build . $(BENCH_FLAGS)
