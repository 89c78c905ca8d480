#pragma once

/* Closes all but the three standard descriptors and keep, which may be -1. */
void descriptors_close_others(int keep);
