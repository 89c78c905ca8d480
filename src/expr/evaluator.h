/* What all evaluations share: their limits, and Lua, which does the arithmetic.
 *
 * Expressions are parsed and walked here, because Lua has no hook for comparing a map with text or for writing 4/2 as
 * 2. Lua sees only numbers and literals and never calls back, so its errors unwind through no code of ours. */
#pragma once

#include "expr/expression.h"

struct arena *evaluator_arena(struct evaluator *evaluator);

/* Brackets each step. The limits cover the outermost step and all that it leads to, other templates included. */
MUST_CHECK bool evaluator_enter(struct evaluator *evaluator, struct error *err);
void evaluator_leave(struct evaluator *evaluator);
MUST_CHECK bool evaluator_spend_bytes(struct evaluator *evaluator, size_t bytes, struct error *err);
MUST_CHECK bool evaluator_spend_value(struct evaluator *evaluator, struct value value, struct error *err);
MUST_CHECK bool evaluator_spend_seconds(struct evaluator *evaluator, double seconds, struct error *err);

/* Reads a numeral or a quoted string. False if it is neither, or holds a NUL. */
MUST_CHECK bool evaluator_read_literal(struct evaluator *evaluator, struct str spelling, struct value *value);
/* Turns text that spells a number into that number, as Lua does in arithmetic. False if value is no number then. */
MUST_CHECK bool evaluator_make_number(struct evaluator *evaluator, struct value *value);

enum arithmetic {
    ARITHMETIC_ADD,
    ARITHMETIC_SUBTRACT,
    ARITHMETIC_MULTIPLY,
    ARITHMETIC_MODULO,
    ARITHMETIC_POWER,
    ARITHMETIC_DIVIDE,
    ARITHMETIC_FLOOR_DIVIDE,
    ARITHMETIC_AND,
    ARITHMETIC_OR,
    ARITHMETIC_XOR,
    ARITHMETIC_SHIFT_LEFT,
    ARITHMETIC_SHIFT_RIGHT,
};

/* These take numbers only. Whole ones are exact to 64 bits, and beyond that are rounded, never wrapped. */
MUST_CHECK bool evaluator_calculate(struct evaluator *evaluator, enum arithmetic operation, struct value a,
                                    struct value b, struct arena *arena, struct value *result, struct error *err);
bool evaluator_is_less(struct evaluator *evaluator, struct value a, struct value b);
bool evaluator_is_equal(struct evaluator *evaluator, struct value a, struct value b);

/* The functions of math, sorted. */
const struct texts *evaluator_math_functions(struct evaluator *evaluator);
MUST_CHECK bool evaluator_call_math(struct evaluator *evaluator, const char *name, const struct values *numbers,
                                    struct arena *arena, struct value *result, struct error *err);
/* math.pi and its like; nil for any other name. */
struct value evaluator_math_constant(struct evaluator *evaluator, const char *name, struct arena *arena);
