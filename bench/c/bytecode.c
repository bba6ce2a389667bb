/* A bytecode interpreter with a jump table. Its program sums the lengths of Collatz sequences. */
#include "common.h"

enum Opcode { PUSH, LOAD, STORE, ADD, SUBTRACT, MULTIPLY, AND, SHIFT, JUMP, JUMP_IF_ZERO, CALL, RETURN, HALT };
enum Variable { START, TOTAL, VALUE };

static int program[] = {
    /*  0 */ LOAD, START, JUMP_IF_ZERO, 19, LOAD, START, STORE, VALUE, CALL, 20,
    /* 10 */ LOAD, START, PUSH, 1, SUBTRACT, STORE, START, JUMP, 0,
    /* 19 */ HALT,
    /* 20 */ LOAD, VALUE, PUSH, 1, SUBTRACT, JUMP_IF_ZERO, 62,
    /* 27 */ LOAD, TOTAL, PUSH, 1, ADD, STORE, TOTAL, LOAD, VALUE, PUSH, 1, AND, JUMP_IF_ZERO, 53,
    /* 41 */ LOAD, VALUE, PUSH, 3, MULTIPLY, PUSH, 1, ADD, STORE, VALUE, JUMP, 20,
    /* 53 */ LOAD, VALUE, PUSH, 1, SHIFT, STORE, VALUE, JUMP, 20,
    /* 62 */ RETURN,
};

static void interpret_program(const int *code, uint32_t *variables) {
    uint32_t stack[16], *top = stack;
    const int *return_addresses[16], *next = code;
    int depth = 0;
    for (;;) {
        switch (*next++) {
        case PUSH: *++top = *next++; break;
        case LOAD: *++top = variables[*next++]; break;
        case STORE: variables[*next++] = *top--; break;
        case ADD: top--; top[0] += top[1]; break;
        case SUBTRACT: top--; top[0] -= top[1]; break;
        case MULTIPLY: top--; top[0] *= top[1]; break;
        case AND: top--; top[0] &= top[1]; break;
        case SHIFT: top--; top[0] >>= top[1]; break;
        case JUMP: next = code + *next; break;
        case JUMP_IF_ZERO: next = *top-- ? next + 1 : code + *next; break;
        case CALL: return_addresses[depth++] = next + 1; next = code + *next; break;
        case RETURN: next = return_addresses[--depth]; break;
        case HALT: return;
        }
    }
}

static uint32_t run_benchmark(int size) {
    uint32_t *variables = calloc(3, sizeof *variables);
    while (size--) {
        variables[START] = 10000;
        interpret_program(program, variables);
    }
    return variables[TOTAL];
}
