/* Streams two tensors through the kernels, on several threads if they are large. */
#pragma once

#include "tensor/tally.h"
#include "tensor/tensor.h"

/* The result does not depend on the number of threads. $ASSAY_KERNELS names the best kernels allowed. */
MUST_CHECK bool tensor_scan(const struct tensor pair[2], const struct criteria *criteria, struct tally *tally,
                            struct error *err);
