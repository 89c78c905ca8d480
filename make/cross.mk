# Compiles the tensor code, the only part with kernels for one kind of CPU, for aarch64. Nothing is linked or run.
CROSS_CC ?= aarch64-linux-gnu-gcc
CROSS_FLAGS = -std=gnu11 -O2 -Isrc -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Werror -Wall -Wextra -Wconversion -Wshadow \
	-Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers

.PHONY: cross-check

cross-check:
	@scripts/install-packages cross
	for file in src/tensor/*.c; do $(CROSS_CC) $(CROSS_FLAGS) -c $$file -o /dev/null || exit 1; done
