/* Multiplies two fixed matrices, and writes the product as raw float32. With --reference, it sums in double and
 * leaves the kernel out. */
#include "matmul.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static void fill(float *values, int count, uint32_t state)
{
    for (int i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = (float)(state >> 8) / (1 << 24);
    }
}

static void reference(const float *a, const float *b, float *out)
{
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        double sum = 0;
        for (int k = 0; k < DEPTH; k++)
            sum += (double)a[i / COLUMNS * DEPTH + k] * b[i % COLUMNS * DEPTH + k];
        out[i] = (float)sum;
    }
}

int main(int argc, char **argv)
{
    static float a[ROWS * DEPTH], b[COLUMNS * DEPTH], out[ROWS * COLUMNS];
    if (argc != 2 && (argc != 3 || strcmp(argv[2], "--reference") != 0)) {
        fprintf(stderr, "usage: matmul OUTPUT [--reference]\n");
        return 2;
    }
    fill(a, ROWS * DEPTH, 1);
    fill(b, COLUMNS * DEPTH, 2);
    (argc == 3 ? reference : matmul)(a, b, out);
    FILE *file = fopen(argv[1], "wb");
    size_t written = file ? fwrite(out, sizeof out, 1, file) : 0;
    if (!file || fclose(file) != 0 || !written) {
        perror(argv[1]);
        return 1;
    }
    return 0;
}
