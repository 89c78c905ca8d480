# Tests on a real two-node Slurm, which they start on loopback and stop again. They share it, so they run in turn.
.PHONY: test-cluster

test-cluster:
	@scripts/install-packages build test
	@tests/cluster/install-slurm
	@$(MAKE) test-build
	ASSAY_BUILD=$(abspath $(BUILD)) tests/cluster/on-loopback scripts/python -m pytest $(PYTEST_FLAGS) tests/cluster
