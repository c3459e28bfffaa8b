EXTRA_DIST += tests/vm/fetch tests/vm/init tests/vm/run tests/vm/selection

# A cross build starts from a copy of the sources, since these may be configured in place.
VM_ARCHES = amd64 arm64
check-vm: $(VM_ARCHES:%=check-vm-%)
$(VM_ARCHES:%=check-vm-%): check-vm-%: ppsup distdir
	$(srcdir)/tests/vm/run $* $(distdir) $(PYTEST_FLAGS)

.PHONY: check-vm
