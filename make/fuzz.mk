# Runs each libFuzzer target of tests/fuzz/ under ASan and UBSan. What it learns stays in the build folder.
FUZZ_BUILD ?= build/fuzz
FUZZ_SECONDS ?= 10
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))

.PHONY: fuzz

fuzz:
	@scripts/install-packages build fuzz
	@$(MAKE) all BUILD=$(FUZZ_BUILD) CMAKE_FLAGS='-DCMAKE_C_COMPILER=clang -DASSAY_SANITIZE=ON -DASSAY_FUZZ=ON \
		-DCMAKE_C_FLAGS_RELWITHDEBINFO="-O1 -gline-tables-only"'
	tests/fuzz/run $(FUZZ_BUILD) $(FUZZ_SECONDS) $(FUZZ_TARGETS)
