/* A bisect in words: each step on stderr, and the result on stdout. */
#pragma once

#include "cli/bisect/steps.h"

MUST_CHECK bool tell_question(const struct bisect_session *session, const struct question *question, size_t left,
                              struct error *err);
void tell_answer(const struct bisect_session *session, const struct question *question, const struct answer *answer);
/* The last line is the culprit's hash if there is one, and otherwise a sentence. The folder keeps it as result.txt. */
MUST_CHECK bool tell_result(const struct bisect_session *session, struct error *err);
