/* The cheapest program there is. It skips libc's start-up, whose CPUID instructions trap in a virtual machine and would
 * hide most of a harness's cost. */
#include <unistd.h>

void _start(void); /* NOLINT(bugprone-reserved-identifier) */

void _start(void) /* NOLINT(bugprone-reserved-identifier) */
{
    _exit(0);
}
