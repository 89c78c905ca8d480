/* What goes to stderr. Users' text is made harmless to the terminal on the way. */
#pragma once

#include "base/error.h"

/* Prints the error and those chained to it, each with its place, line and remedy. */
void print_errors(const struct error *err);
PRINTF_LIKE(1, 2) void print_warning(const char *format, ...);
PRINTF_LIKE(1, 2) void print_notice(const char *format, ...);
