/* Eight sums at once, which the compiler turns into vector code. It has a bug on purpose: DEPTH is no multiple of
 * eight, and the last products are left out. */
#include "matmul.h"

enum { LANES = 8 };

void matmul(const float *a, const float *b, float *out)
{
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            float sums[LANES] = {0}, sum = 0;
            for (int k = 0; k + LANES <= DEPTH; k += LANES)
                for (int lane = 0; lane < LANES; lane++)
                    sums[lane] += a[row * DEPTH + k + lane] * b[column * DEPTH + k + lane];
            for (int lane = 0; lane < LANES; lane++)
                sum += sums[lane];
            out[row * COLUMNS + column] = sum;
        }
    }
}
