/* A child's peak memory starts at its parent's, so a slot process must stay small. */
#pragma once

/* Makes the code of this process come into memory in small pieces. */
void footprint_prepare(void);
/* Gives back freed memory and the pages of code that was run, then forgets the peak. */
void footprint_shed(void);
