/* The report as one page that needs no network. */
#pragma once

#include "report/report.h"

void report_write_html(FILE *out, const struct analysis *analysis, const struct report_style *style);
