#pragma once

/* Closes all but the three standard descriptors and keep, which may be -1. */
void descriptors_close_others(int keep);
/* Opens /dev/null as any standard descriptor that is closed. */
void descriptors_fill_standard(void);
