#include "stats/distribution.h"

#include <math.h>

enum { HALVINGS = 52 };

double normal_critical(double tail)
{
    double low = 0, high = 40;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(erfc(middle * M_SQRT1_2) / 2 > tail ? &low : &high) = middle;
    }
    return high;
}

/* P(|T| < sqrt(freedom) * tan(angle)), which is a finite series for whole degrees of freedom. */
static double student_within(double angle, unsigned freedom)
{
    double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
    for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return freedom % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

double student_critical(double tail, unsigned freedom)
{
    double low = 0, high = M_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(student_within(middle, freedom) < 1 - 2 * tail ? &low : &high) = middle;
    }
    return sqrt(freedom) * tan(high);
}
