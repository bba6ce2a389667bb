/* Sorts records with the C library's qsort, which calls comparison functions through a pointer. */
#include "common.h"

enum { RECORD_COUNT = 20000 };

typedef struct {
    int score, group;
    char name[8];
} Record;

static Record records[RECORD_COUNT];

static int compare_scores(const void *left, const void *right) {
    const Record *a = left, *b = right;
    return a->group != b->group ? a->group - b->group : a->score - b->score;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const Record *)left)->name, ((const Record *)right)->name);
}

static uint32_t run_benchmark(int size) {
    uint32_t checksum = 0;
    while (size--) {
        for (Record *record = records; record < records + RECORD_COUNT; record++) {
            record->score = generate_random() % 100000;
            record->group = generate_random() % 10;
            generate_text(record->name, sizeof record->name - 1);
        }
        qsort(records, RECORD_COUNT, sizeof(Record), compare_names);
        checksum = update_checksum(checksum, records[size].name[3]);
        qsort(records, RECORD_COUNT, sizeof(Record), compare_scores);
        checksum = update_checksum(checksum, records[size].score);
    }
    return checksum;
}
