/* "Did you mean ...?" */
#pragma once

#include "base/array.h"
#include "base/error.h"

/* The known name that typed is most likely a slip for, or NULL. */
const char *suggest_closest(const char *typed, const struct texts *known);
/* Gives err a hint: the closest name, or else the known ones under a heading such as "the keys are". */
void suggest_hint(struct error *err, const char *typed, const struct texts *known, const char *heading);
