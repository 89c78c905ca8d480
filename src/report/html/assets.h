/* The style sheets and the script of this folder, as cmake/embed.cmake builds them in. */
#pragma once

extern const char embedded_page_css[], embedded_chart_css[], embedded_page_js[];
