/* The line chart on its own, as a trend over many commits uses it. */
#include "report/html/chart/line_chart.h"
#include "unit.h"

#include <math.h>
#include <stdio.h>

static struct line_chart trend(struct arena *arena, size_t count, size_t spike)
{
    struct line_chart chart = {.x = {.title = "run", .is_whole = true}, .y = {.title = "wall", .unit = "s"}};
    struct trace *trace = ARRAY_ADD(arena, &chart.traces, (struct trace){0});
    for (size_t i = 0; i < count; i++)
        ARRAY_ADD(arena, &trace->points, (struct trace_point){(double)i, i == spike ? 2 : 1});
    return chart;
}

TEST(thinning_keeps_a_lone_spike)
{
    AUTO_ARENA arena = {0};
    const char *svg = line_chart_draw(&arena, trend(&arena, 100000, 54321));
    assert_true(strlen(svg) < 20000);
    double top = INFINITY, bottom = 0, x, y;
    const char *line = strstr(svg, "class=\"line\"");
    for (const char *at = strchr(line, 'L'); at && sscanf(at, "L%lf %lf", &x, &y) == 2; at = strchr(at + 1, 'L')) {
        top = fmin(top, y);
        bottom = fmax(bottom, y);
    }
    assert_true(bottom - top > 150);
}

TEST(stops_and_events_are_drawn)
{
    AUTO_ARENA arena = {0};
    struct line_chart chart = trend(&arena, 200, 7);
    for (int i = 0; i < 200; i++)
        ARRAY_ADD(&arena, &chart.x.stops, (struct tick){i, arena_printf(&arena, "c%06d", i)});
    ARRAY_ADD(&arena, &chart.events, (struct tick){7, "<slower>"});
    const char *svg = line_chart_draw(&arena, chart);
    assert_non_null(strstr(svg, ">c000000<"));
    assert_null(strstr(svg, ">c000001<"));
    assert_non_null(strstr(svg, "<title>&lt;slower&gt;</title><path class=\"guide\""));
}

TEST(no_points_give_no_chart)
{
    AUTO_ARENA arena = {0};
    assert_null(line_chart_draw(&arena, trend(&arena, 0, 0)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(thinning_keeps_a_lone_spike),
                                       cmocka_unit_test(stops_and_events_are_drawn),
                                       cmocka_unit_test(no_points_give_no_chart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
