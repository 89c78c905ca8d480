/* iperf3's --json and --json-stream. */
#include "extract/format_json.h"
#include "extract/format_reader.h"
#include "extract/format_text.h"

/* What a test's start says. In a stream, that is a document of its own. */
struct state {
    struct memo protocol;
    double streams;
    bool is_reverse, is_server, is_running;
};

static bool owns_document(struct value document)
{
    const char *event = value_get_text(document, "event");
    if (!event)
        return json_has(document, "start/connected") || json_has(document, "start/test_start");
    return json_has(document, "data/connected") || json_has(document, "data/test_start") ||
           json_has(document, "data/streams") || (text_equal(event, "error") && value_get_text(document, "data"));
}

static void read_start(struct scan *scan, struct value start)
{
    struct state *state = scan->state;
    struct value test = value_get(start, "test_start");
    if (state->is_running)
        scan_finding(scan, FINDING_FAILED, "a test is cut off: it has no totals");
    scan_provenance(scan, "version", value_get(start, "version"));
    scan_provenance(scan, "server", json_at(start, "connecting_to/host"));
    memo_set(&scan->arena, &state->protocol, str_of(value_get_text(test, "protocol")));
    state->streams = value_get_number(test, "num_streams", 1);
    state->is_reverse = value_get_number(test, "reverse", 0) != 0;
    state->is_server = json_has(start, "accepted_connection");
}

/* A server knows only its own side, and writes 0 for the other. */
static struct value side_total(struct scan *scan, struct value end, const char *name, const char *suffix)
{
    struct state *state = scan->state;
    struct value total = value_get(end, arena_printf(&scan->scratch, "%s%s", name, suffix));
    bool is_unknown = json_is_cut_off(total) || (state->is_server && value_get_number(total, "bytes", 0) == 0);
    return is_unknown ? (struct value){0} : total;
}

static void read_totals(struct scan *scan, struct value end, const char *suffix, const char *direction)
{
    struct state *state = scan->state;
    struct value sent = side_total(scan, end, "sum_sent", suffix),
                 received = side_total(scan, end, "sum_received", suffix);
    struct value udp = value_get(end, arena_printf(&scan->scratch, "sum%s", suffix));
    bool is_udp = json_has(udp, "jitter_ms") && !json_is_cut_off(udp);
    bool has_udp_rate = is_udp && (!state->is_server || value_get_number(udp, "bytes", 0) > 0);
    struct value total = has_udp_rate ? udp : received.kind == VALUE_MAP || json_is_cut_off(end) ? received : sent;
    if (total.kind != VALUE_MAP)
        return;
    scan_key(scan, "protocol", spelled_text(scan, state->protocol.text));
    scan_key(scan, "streams", value_number(state->streams));
    scan_key(scan, "direction", value_text(direction));
    scan_metric(scan, "bytes_per_second", value_get(total, "bits_per_second"), "bit/s");
    scan_metric(scan, "sent_bytes_per_second", value_get(sent, "bits_per_second"), "bit/s");
    if (is_udp) {
        scan_metric(scan, "received_bytes_per_second", value_get(received, "bits_per_second"), "bit/s");
        scan_metric(scan, "jitter", value_get(udp, "jitter_ms"), "ms");
        scan_metric(scan, "lost_packets", value_get(udp, "lost_packets"), NULL);
    }
    scan_metric(scan, "retransmits", value_get(sent, "retransmits"), NULL);
    scan_detail(scan, "bytes", value_get(total, "bytes"), "B");
    scan_detail(scan, "sent_bytes", value_get(sent, "bytes"), "B");
    scan_end_row(scan);
}

static void read_end(struct scan *scan, struct value end)
{
    struct state *state = scan->state;
    bool is_two_way = json_has(end, "sum_sent_bidir_reverse") || json_has(end, "sum_bidir_reverse");
    read_totals(scan, end, "", is_two_way ? "two-way forward" : state->is_reverse ? "reverse" : "forward");
    read_totals(scan, end, "_bidir_reverse", "two-way reverse");
    state->is_running = false;
}

static void read_document(struct scan *scan, struct value document)
{
    struct state *state = scan->state;
    const char *event = value_get_text(document, "event");
    const char *error = value_get_text(document, text_equal(event, "error") ? "data" : "error");
    if (!event) {
        read_start(scan, value_get(document, "start"));
        read_end(scan, value_get(document, "end"));
    } else if (text_equal(event, "start")) {
        read_start(scan, value_get(document, "data"));
        state->is_running = true;
    } else if (text_equal(event, "end")) {
        read_end(scan, value_get(document, "data"));
    }
    if (error) {
        scan_finding(scan, FINDING_FAILED, "iperf3: %s", error);
        state->is_running = false;
    }
}

static void finish(struct scan *scan)
{
    struct state *state = scan->state;
    if (state->is_running)
        scan_finding(scan, FINDING_FAILED, "the output is cut off: the last test has no totals");
}

const struct format format_iperf3 = {
    .name = "iperf3",
    .value_names = "protocol streams direction bytes_per_second sent_bytes_per_second received_bytes_per_second "
                   "retransmits jitter lost_packets bytes sent_bytes",
    .advice = "run iperf3 with --json",
    .state_size = sizeof(struct state),
    .owns_document = owns_document,
    .read_document = read_document,
    .finish = finish,
};
