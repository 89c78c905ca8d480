#include "matmul.h"

void matmul(const float *a, const float *b, float *out)
{
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            float sum = 0;
            for (int k = 0; k < DEPTH; k++)
                sum += a[row * DEPTH + k] * b[column * DEPTH + k];
            out[row * COLUMNS + column] = sum;
        }
    }
}
