// The baseline for register machines: a plain switch interpreter that counts steps.
// Input: the number of instructions; for each its kind, register and two targets; then R1's value.
#include <stdint.h>
#include <stdio.h>

enum { HALT, INCREMENT, DECREMENT };
static struct { int kind, r, next, on_zero; } code[4096];
static uint64_t registers[4096];

int main(void) {
    int size, at = 0;
    uint64_t steps = 0;
    if (scanf("%d", &size) != 1 || size > 4096) return 1;
    for (int i = 0; i < size; i++)
        if (scanf("%d %d %d %d", &code[i].kind, &code[i].r, &code[i].next, &code[i].on_zero) != 4) return 1;
    if (scanf("%lu", &registers[1]) != 1) return 1;
    for (;; steps++) {
        switch (code[at].kind) {
        case INCREMENT:
            registers[code[at].r]++;
            at = code[at].next;
            break;
        case DECREMENT:
            if (registers[code[at].r]) {
                registers[code[at].r]--;
                at = code[at].next;
            } else {
                at = code[at].on_zero;
            }
            break;
        default:
            printf("%lu %lu\n", steps, registers[0]);
            return 0;
        }
    }
}
