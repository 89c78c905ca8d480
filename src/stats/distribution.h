/* Critical values: each gives the x that is exceeded with probability tail, which lies between 0 and 0.5. */
#pragma once

double normal_critical(double tail);
/* Its cost grows with the degrees of freedom: it is meant for a few rounds. */
double student_critical(double tail, unsigned freedom);
