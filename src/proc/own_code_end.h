#pragma once

/* Does nothing. It is linked after assay's own code and before that of static libraries, which a slot never runs. */
void own_code_end(void);
