# Installing, and the packages, which go to $(BUILD)/packages.
PREFIX ?= /usr/local

.PHONY: install deb tarball test-packages

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

deb tarball:
	@scripts/install-packages build package
	JOBS=$(JOBS) packaging/make-$@ $(BUILD)

# Installs each package, and a build of the last commit, outside the checkout; uses them; removes them.
test-packages:
	@scripts/install-packages build test package
	@$(MAKE) deb
	@$(MAKE) tarball
	@cmake -S . -B $(BUILD) --log-level=WARNING -DASSAY_TESTS=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --target libraries_fake_nvml programs_static_noop
	$(PYTEST) -n 0 tests/packages
