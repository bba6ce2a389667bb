/* LZ77 compression with hash chains, and decompression. */
#include "common.h"

enum { LENGTH = 1 << 18, WINDOW = 1 << 15, BUCKET_COUNT = 1 << 13, MAX_MATCH = 130, MAX_PROBES = 24 };

static char text[LENGTH + 1], restored[LENGTH];
static uint8_t packed[2 * LENGTH];
static int head[BUCKET_COUNT], previous[WINDOW];

static void insert_position(int position) {
    int bucket = (text[position] * 961 + text[position + 1] * 31 + text[position + 2]) % BUCKET_COUNT;
    previous[position % WINDOW] = head[bucket];
    head[bucket] = position;
}

static int find_match(int position, int *distance) {
    int best_length = 0, candidate = previous[position % WINDOW];
    for (int probe = 0; probe < MAX_PROBES && candidate >= 0 && position - candidate < WINDOW; probe++) {
        int length = 0;
        while (length < MAX_MATCH && text[candidate + length] == text[position + length])
            length++;
        if (length > best_length) {
            best_length = length;
            *distance = position - candidate;
        }
        candidate = previous[candidate % WINDOW];
    }
    return best_length;
}

static int compress_text(void) {
    int size = 0, position = 0, distance = 0;
    memset(head, -1, sizeof head);
    while (position < LENGTH) {
        int length = 0;
        if (position + 2 < LENGTH) {
            insert_position(position);
            length = find_match(position, &distance);
        }
        if (length < 3) {
            packed[size++] = text[position++];
            continue;
        }
        packed[size++] = 128 + length - 3;
        packed[size++] = distance >> 8;
        packed[size++] = distance;
        for (position++; --length; position++)
            if (position + 2 < LENGTH)
                insert_position(position);
    }
    return size;
}

static void decompress_text(int size) {
    char *output = restored;
    for (int index = 0; index < size;) {
        int token = packed[index++];
        if (token < 128) {
            *output++ = token;
            continue;
        }
        int distance = packed[index] << 8 | packed[index + 1];
        index += 2;
        for (int length = token - 125; length; length--, output++)
            *output = output[-distance];
    }
}

static uint32_t run_benchmark(int size) {
    uint32_t checksum = 0;
    while (size--) {
        generate_text(text, LENGTH);
        int packed_size = compress_text();
        decompress_text(packed_size);
        checksum = update_checksum(checksum, packed_size + !memcmp(text, restored, LENGTH));
    }
    return checksum;
}
