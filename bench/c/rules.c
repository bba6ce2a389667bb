/* A rule engine with 512 different functions, so that over 20,000 instructions are hot. */
#include "common.h"

static uint32_t facts[1024], totals[16];

static __attribute__((noinline)) void record_event(int category, uint32_t value) {
    totals[category] = update_checksum(totals[category], value);
}

/* `id` is an octal literal, which gives each rule its own constants. */
#define DEFINE_RULE(id)                                                                                   \
    static __attribute__((noinline)) uint32_t apply_rule_##id(uint32_t value) {                           \
        uint32_t fact = facts[(value >> id % 13) % 1024];                                                 \
        for (int index = 0; index < 2 + id % 3; index++)                                                  \
            value = (value << (1 + id % 7)) + facts[(fact + index * id) % 1024] + (value >> 9);           \
        if ((value + fact) % 32 == id % 32)                                                               \
            record_event(id % 16, value);                                                                 \
        facts[2 * id + 1] = value * (2 * id + 3) ^ fact >> id % 11;                                       \
        return value + totals[id % 16];                                                                   \
    }
#define CALL_RULE(id) value = apply_rule_##id(value);

#define REPEAT_8(f, id) f(id##0) f(id##1) f(id##2) f(id##3) f(id##4) f(id##5) f(id##6) f(id##7)
#define REPEAT_64(f, id)                                                                                  \
    REPEAT_8(f, id##0) REPEAT_8(f, id##1) REPEAT_8(f, id##2) REPEAT_8(f, id##3)                           \
    REPEAT_8(f, id##4) REPEAT_8(f, id##5) REPEAT_8(f, id##6) REPEAT_8(f, id##7)
#define REPEAT_512(f)                                                                                     \
    REPEAT_64(f, 00) REPEAT_64(f, 01) REPEAT_64(f, 02) REPEAT_64(f, 03)                                   \
    REPEAT_64(f, 04) REPEAT_64(f, 05) REPEAT_64(f, 06) REPEAT_64(f, 07)

REPEAT_512(DEFINE_RULE)

static uint32_t run_benchmark(int size) {
    uint32_t value = 1;
    for (int index = 0; index < 1024; index++)
        facts[index] = generate_random();
    while (size--) {
        REPEAT_512(CALL_RULE)
    }
    return value;
}
