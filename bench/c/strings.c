/* Formats, searches and converts strings with the C library. */
#include <ctype.h>

#include "common.h"

static char text[4001];

static uint32_t run_benchmark(int size) {
    uint32_t checksum = 0;
    generate_text(text, sizeof text - 1);
    while (size--) {
        char line[160], pattern[8];
        const char *start = text + generate_random() % 3900;
        snprintf(line, sizeof line, "%d;%08x;%.60s", size, (unsigned)checksum, start);
        checksum = update_checksum(checksum, strtol(line, NULL, 10) + strlen(line));
        for (char *field = strtok(line, "; \n"); field; field = strtok(NULL, "; \n"))
            checksum = update_checksum(checksum, toupper(*field) + strspn(field, "aeiou"));
        memcpy(pattern, start, 4);
        pattern[4] = 0;
        checksum = update_checksum(checksum, strstr(text, pattern) - text);
    }
    return checksum;
}
