#include "proc/own_code_end.h"

void own_code_end(void)
{
}
