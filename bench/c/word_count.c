/* Counts words in a chained hash table whose keys are strings on the heap. */
#include "common.h"

enum { LENGTH = 1 << 19, BUCKET_COUNT = 2039 };

typedef struct Entry {
    struct Entry *next;
    int count;
    char word[];
} Entry;

static char text[LENGTH + 1];
static Entry *buckets[BUCKET_COUNT];

static Entry *find_entry(const char *word) {
    uint32_t hash = 2166136261u;
    for (const char *letter = word; *letter; letter++)
        hash = update_checksum(hash, *letter);
    Entry **link = &buckets[hash % BUCKET_COUNT];
    while (*link && strcmp((*link)->word, word))
        link = &(*link)->next;
    if (!*link) {
        *link = calloc(1, sizeof(Entry) + strlen(word) + 1);
        strcpy((*link)->word, word);
    }
    return *link;
}

static uint32_t run_benchmark(int size) {
    uint32_t checksum = 0;
    generate_text(text, LENGTH);
    while (size--) {
        char word[16];
        int length = 0;
        for (const char *letter = text; *letter; letter++) {
            if (*letter > ' ') {
                word[length++] = *letter;
                continue;
            }
            word[length] = 0;
            length = 0;
            checksum = update_checksum(checksum, ++find_entry(word)->count);
        }
    }
    return checksum;
}
