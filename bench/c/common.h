/* Shared by the C benchmarks. Each reads one size from its input, and prints one checksum. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t random_state = 2463534242u;

/* Return the next number of a xorshift generator. */
static inline uint32_t generate_random(void) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    random_state ^= random_state << 5;
    return random_state;
}

static inline uint32_t update_checksum(uint32_t checksum, uint32_t value) {
    return (checksum ^ value) * 16777619u;
}

/* Fill `text` with `length` characters of words with a skewed distribution, and terminate it. */
static inline void generate_text(char *text, int length) {
    int index = 0;
    while (index < length) {
        uint32_t rank = generate_random() % (1 + generate_random() % 4000);
        uint32_t letters = (rank + 1) * 2654435761u;
        for (int count = 2 + rank % 7; count && index < length; count--, letters /= 13)
            text[index++] = "etaoinshrdlucmfw"[letters % 16];
        if (index < length)
            text[index++] = generate_random() % 12 ? ' ' : '\n';
    }
    text[length] = 0;
}

/* Each benchmark defines this function, which returns the checksum of the work for `size`. */
static uint32_t run_benchmark(int size);

int main(void) {
    int size;
    if (scanf("%d", &size) != 1)
        return 1;
    printf("%lu\n", (unsigned long)run_benchmark(size));
    return 0;
}
