#include "expr/evaluator.h"

#include "base/memory.h"
#include "base/number.h"

#include <errno.h>
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_DEPTH = 1000, MAX_STEPS = 1000000, MAX_MEBIBYTES = 64, MAX_SECONDS = 5 };
enum { MATH_TABLE = 1 }; /* the bottom of Lua's stack */

struct evaluator {
    struct arena *arena;
    lua_State *lua;
    struct texts math_functions;
    unsigned depth;
    struct spending {
        size_t steps, bytes;
        double seconds;
    } spent;
};

struct evaluator *evaluator_new(struct arena *arena)
{
    struct evaluator *evaluator = ARENA_NEW(arena, struct evaluator);
    evaluator->arena = arena;
    return evaluator;
}

struct arena *evaluator_arena(struct evaluator *evaluator)
{
    return evaluator->arena;
}

bool evaluator_enter(struct evaluator *evaluator, struct error *err)
{
    if (!evaluator->depth)
        evaluator->spent = (struct spending){0};
    if (evaluator->depth >= MAX_DEPTH)
        return FAIL(err, "expressions and the params that they use nest deeper than the limit of %d", MAX_DEPTH);
    if (++evaluator->spent.steps > MAX_STEPS)
        return FAIL(err, "an expression takes more than the limit of %d steps", MAX_STEPS);
    evaluator->depth++;
    return true;
}

void evaluator_leave(struct evaluator *evaluator)
{
    evaluator->depth--;
}

bool evaluator_spend_bytes(struct evaluator *evaluator, size_t bytes, struct error *err)
{
    evaluator->spent.bytes += bytes;
    return evaluator->spent.bytes <= (size_t)MAX_MEBIBYTES << 20 ||
           FAIL(err, "an expression needs more than the limit of %d MiB of memory", MAX_MEBIBYTES);
}

bool evaluator_spend_value(struct evaluator *evaluator, struct value value, struct error *err)
{
    if (value.kind == VALUE_LIST)
        FOR_EACH (item, &value.list)
            if (!evaluator_spend_value(evaluator, *item, err))
                return false;
    if (value.kind == VALUE_MAP)
        FOR_EACH (member, &value.map)
            if (!evaluator_spend_value(evaluator, member->value, err))
                return false;
    return evaluator_spend_bytes(evaluator, sizeof value + (value.kind == VALUE_TEXT ? strlen(value.text) : 0), err);
}

bool evaluator_spend_seconds(struct evaluator *evaluator, double seconds, struct error *err)
{
    evaluator->spent.seconds += seconds;
    return evaluator->spent.seconds <= MAX_SECONDS ||
           FAIL(err, "an expression takes more than the limit of %d seconds", MAX_SECONDS);
}

static void *allocate(void *unused, void *memory, size_t old_size, size_t size)
{
    (void)unused;
    (void)old_size;
    if (size)
        return memory_resize(memory, size, 1);
    free(memory);
    return NULL;
}

static void close_lua(void *lua)
{
    lua_close(lua);
}

/* Lua, with nothing on its stack but math. */
static lua_State *fresh_lua(struct evaluator *evaluator)
{
    if (!evaluator->lua) {
        evaluator->lua = lua_newstate(allocate, NULL);
        arena_on_release(evaluator->arena, close_lua, evaluator->lua);
        luaL_requiref(evaluator->lua, LUA_MATHLIBNAME, luaopen_math, false);
    }
    lua_settop(evaluator->lua, MATH_TABLE);
    return evaluator->lua;
}

static bool as_integer(struct value value, long long *integer)
{
    if (fabs(value.number) < LARGEST_EXACT_INTEGER) {
        *integer = (long long)value.number;
        return (double)*integer == value.number;
    }
    if (!value.text)
        return value.number == floor(value.number) && lua_numbertointeger(value.number, integer);
    char *end;
    errno = 0;
    *integer = strtoll(value.text, &end, 10);
    return errno == 0 && *end == '\0';
}

static void push_number(lua_State *lua, struct value value)
{
    long long integer;
    if (as_integer(value, &integer))
        lua_pushinteger(lua, integer);
    else
        lua_pushnumber(lua, value.number);
}

static struct value top_value(lua_State *lua, struct arena *arena)
{
    if (lua_type(lua, -1) == LUA_TBOOLEAN)
        return value_bool(lua_toboolean(lua, -1));
    if (lua_type(lua, -1) == LUA_TSTRING)
        return value_text(arena_text(arena, lua_tostring(lua, -1)));
    if (lua_type(lua, -1) != LUA_TNUMBER)
        return (struct value){0};
    struct value value = value_number(lua_tonumber(lua, -1));
    if (isnan(value.number))
        value.number = NAN; /* without the sign, which differs between processors */
    if (lua_isinteger(lua, -1) && fabs(value.number) >= LARGEST_EXACT_INTEGER)
        value.text = arena_printf(arena, "%lld", (long long)lua_tointeger(lua, -1));
    return value;
}

bool evaluator_read_literal(struct evaluator *evaluator, struct str spelling, struct value *value)
{
    AUTO_BUFFER chunk = {0};
    buffer_add(&chunk, "return ");
    buffer_add_str(&chunk, spelling);
    lua_State *lua = fresh_lua(evaluator);
    if (luaL_loadbufferx(lua, chunk.data, chunk.len, "", "t") != LUA_OK || lua_pcall(lua, 0, 1, 0) != LUA_OK)
        return false;
    *value = top_value(lua, evaluator->arena);
    return value->kind == VALUE_NUMBER || (value->kind == VALUE_TEXT && strlen(value->text) == lua_rawlen(lua, -1));
}

bool evaluator_make_number(struct evaluator *evaluator, struct value *value)
{
    if (value->kind != VALUE_TEXT)
        return value->kind == VALUE_NUMBER;
    lua_State *lua = fresh_lua(evaluator);
    if (!lua_stringtonumber(lua, value->text))
        return false;
    value->kind = VALUE_NUMBER;
    value->number = lua_tonumber(lua, -1);
    return true;
}

static bool would_wrap(enum arithmetic operation, long long a, long long b)
{
    long long result;
    return (operation == ARITHMETIC_ADD && __builtin_add_overflow(a, b, &result)) ||
           (operation == ARITHMETIC_SUBTRACT && __builtin_sub_overflow(a, b, &result)) ||
           (operation == ARITHMETIC_MULTIPLY && __builtin_mul_overflow(a, b, &result)) ||
           (operation == ARITHMETIC_FLOOR_DIVIDE && a == LLONG_MIN && b == -1);
}

bool evaluator_calculate(struct evaluator *evaluator, enum arithmetic operation, struct value a, struct value b,
                         struct arena *arena, struct value *result, struct error *err)
{
    static const int codes[] = {LUA_OPADD,  LUA_OPSUB,  LUA_OPMUL, LUA_OPMOD,  LUA_OPPOW, LUA_OPDIV,
                                LUA_OPIDIV, LUA_OPBAND, LUA_OPBOR, LUA_OPBXOR, LUA_OPSHL, LUA_OPSHR};
    long long left, right;
    bool whole = as_integer(a, &left) && as_integer(b, &right);
    /* These are the only two errors that lua_arith raises for numbers. */
    if (!whole && operation >= ARITHMETIC_AND)
        return FAIL(err, "bitwise operators need whole numbers of at most 64 bits");
    if (b.number == 0 && (operation == ARITHMETIC_MODULO || operation == ARITHMETIC_FLOOR_DIVIDE))
        return FAIL(err, "cannot divide by zero");

    lua_State *lua = fresh_lua(evaluator);
    if (whole && would_wrap(operation, left, right))
        lua_pushnumber(lua, a.number);
    else
        push_number(lua, a);
    push_number(lua, b);
    lua_arith(lua, codes[operation]);
    *result = top_value(lua, arena);
    return true;
}

static bool compare(struct evaluator *evaluator, int code, struct value a, struct value b)
{
    lua_State *lua = fresh_lua(evaluator);
    push_number(lua, a);
    push_number(lua, b);
    return lua_compare(lua, -2, -1, code);
}

bool evaluator_is_less(struct evaluator *evaluator, struct value a, struct value b)
{
    /* Only integers that round to the same double need Lua. */
    return a.number < b.number ||
           (a.number == b.number && fabs(a.number) >= LARGEST_EXACT_INTEGER && compare(evaluator, LUA_OPLT, a, b));
}

bool evaluator_is_equal(struct evaluator *evaluator, struct value a, struct value b)
{
    return a.number == b.number && (fabs(a.number) < LARGEST_EXACT_INTEGER || compare(evaluator, LUA_OPEQ, a, b));
}

const struct texts *evaluator_math_functions(struct evaluator *evaluator)
{
    if (!evaluator->math_functions.count) {
        lua_State *lua = fresh_lua(evaluator);
        for (lua_pushnil(lua); lua_next(lua, MATH_TABLE); lua_pop(lua, 1))
            if (lua_isfunction(lua, -1))
                ARRAY_ADD(evaluator->arena, &evaluator->math_functions,
                          arena_text(evaluator->arena, lua_tostring(lua, -2)));
        texts_sort(&evaluator->math_functions);
    }
    return &evaluator->math_functions;
}

bool evaluator_call_math(struct evaluator *evaluator, const char *name, const struct values *numbers,
                         struct arena *arena, struct value *result, struct error *err)
{
    lua_State *lua = fresh_lua(evaluator);
    if (numbers->count > INT16_MAX || !lua_checkstack(lua, (int)numbers->count + 1))
        return FAIL(err, "math.%s has too many arguments", name);
    lua_getfield(lua, MATH_TABLE, name);
    FOR_EACH (number, numbers)
        push_number(lua, *number);
    if (lua_pcall(lua, (int)numbers->count, 1, 0) != LUA_OK) {
        const char *message = lua_tostring(lua, -1), *cause = strchr(message, '(');
        return FAIL(err, "math.%s cannot take these arguments %s", name, cause ? cause : message);
    }
    *result = top_value(lua, arena);
    return true;
}

struct value evaluator_math_constant(struct evaluator *evaluator, const char *name, struct arena *arena)
{
    lua_State *lua = fresh_lua(evaluator);
    lua_getfield(lua, MATH_TABLE, name);
    return top_value(lua, arena);
}
