#pragma once

#include "cli/command.h"

#include <stdio.h>

void help_list_commands(FILE *out);
void help_describe_command(FILE *out, const struct command *command);
