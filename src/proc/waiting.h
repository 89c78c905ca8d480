#pragma once

#include <poll.h>

/* ppoll, for seconds at most; INFINITY is no limit. */
int poll_for(struct pollfd *fds, nfds_t count, double seconds);
