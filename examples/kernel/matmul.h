#pragma once

enum { ROWS = 256, COLUMNS = 256, DEPTH = 1027 };

/* out = a times the transpose of b. a is ROWS x DEPTH, b is COLUMNS x DEPTH, and out is ROWS x COLUMNS. */
void matmul(const float *a, const float *b, float *out);
