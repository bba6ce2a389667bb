/* Builds a Huffman code, and encodes and decodes text with it. */
#include "../common.h"

enum { LENGTH = 1 << 17 };

static char text[LENGTH + 1];
static uint8_t bits[LENGTH];
static struct {
    int weight, parent, children[2], code_length;
    uint32_t code;
} nodes[256];

static int find_lightest_root(int node_count) {
    int lightest = -1;
    for (int index = 0; index < node_count; index++)
        if (nodes[index].weight && !nodes[index].parent)
            if (lightest < 0 || nodes[index].weight < nodes[lightest].weight)
                lightest = index;
    return lightest;
}

static int build_tree(void) {
    memset(nodes, 0, sizeof nodes);
    for (const char *letter = text; *letter; letter++)
        nodes[(int)*letter].weight++;
    for (int parent = 128;; parent++) {
        for (int side = 0; side < 2; side++) {
            int child = find_lightest_root(parent);
            nodes[child].parent = parent;
            nodes[parent].children[side] = child;
            nodes[parent].weight += nodes[child].weight;
        }
        if (nodes[parent].weight == LENGTH)
            return parent;
    }
}

static void assign_codes(int node, uint32_t code, int length) {
    nodes[node].code = code;
    nodes[node].code_length = length;
    for (int side = 0; side < 2 && node >= 128; side++)
        assign_codes(nodes[node].children[side], code | side << length, length + 1);
}

static uint32_t run_benchmark(int size) {
    uint32_t checksum = 0;
    generate_text(text, LENGTH);
    while (size--) {
        text[size] = 'A' + size % 26;
        int root = build_tree(), pending_count = 0, byte_count = 0;
        uint32_t pending = 0;
        assign_codes(root, 0, 0);
        for (const char *letter = text; *letter; letter++) {
            pending |= nodes[(int)*letter].code << pending_count;
            for (pending_count += nodes[(int)*letter].code_length; pending_count >= 8; pending_count -= 8) {
                bits[byte_count++] = pending;
                pending >>= 8;
            }
        }
        for (int index = 0, node = root; index < 8 * byte_count; index++) {
            node = nodes[node].children[bits[index / 8] >> index % 8 & 1];
            if (node < 128) {
                checksum = update_checksum(checksum, node);
                node = root;
            }
        }
    }
    return checksum;
}
