/* A recursive descent parser that builds a tree from JSON text. */
#include "common.h"

enum Kind { NUMBER, STRING, KEYWORD, ARRAY, OBJECT };

typedef struct Node {
    enum Kind kind;
    int value;
    struct Node *first_child, *next;
} Node;

static char document[1 << 20];
static const char *cursor;
static Node nodes[1 << 16];
static int node_count;

static char *generate_value(char *output, int depth) {
    int kind = depth > 5 ? generate_random() % 3 : depth < 3 ? ARRAY + depth % 2 : generate_random() % 5;
    if (kind == NUMBER)
        return output + sprintf(output, "%d", (int)(generate_random() % 200000) - 50000);
    if (kind == STRING)
        return output + sprintf(output, "\"item\\n%x\"", (unsigned)generate_random());
    if (kind == KEYWORD)
        return output + sprintf(output, "%s", generate_random() % 2 ? "true" : "null");
    *output++ = kind == ARRAY ? '[' : '{';
    for (int count = 2 + generate_random() % 9; count; count--) {
        if (kind == OBJECT)
            output += sprintf(output, "\"key%d\": ", count);
        output = generate_value(output, depth + 1);
        if (count > 1)
            output += sprintf(output, ",\n ");
    }
    *output++ = kind == ARRAY ? ']' : '}';
    return output;
}

static int accept_character(char expected) {
    while (*cursor == ' ' || *cursor == '\n')
        cursor++;
    if (*cursor != expected)
        return 0;
    cursor++;
    return 1;
}

static int parse_string(void) {
    uint32_t hash = 0;
    for (; *cursor != '"'; cursor++)
        hash = hash * 31 + (*cursor == '\\' ? *++cursor + 256 : *cursor);
    cursor++;
    return hash;
}

static int parse_number(void) {
    int sign = accept_character('-') ? -1 : 1, value = 0;
    while (*cursor >= '0' && *cursor <= '9')
        value = value * 10 + *cursor++ - '0';
    return sign * value;
}

static Node *parse_value(void);

static void parse_members(Node *parent) {
    Node **link = &parent->first_child;
    do {
        if (parent->kind == OBJECT && accept_character('"')) {
            parent->value ^= parse_string();
            accept_character(':');
        }
        *link = parse_value();
        link = &(*link)->next;
    } while (accept_character(','));
    accept_character(parent->kind == ARRAY ? ']' : '}');
}

static Node *parse_value(void) {
    Node *node = &nodes[node_count++];
    *node = (Node){NUMBER, 0, NULL, NULL};
    if (accept_character('"')) {
        node->kind = STRING;
        node->value = parse_string();
    } else if (*cursor == '[' || *cursor == '{') {
        node->kind = *cursor++ == '[' ? ARRAY : OBJECT;
        parse_members(node);
    } else if (!strncmp(cursor, "true", 4) || !strncmp(cursor, "null", 4)) {
        node->kind = KEYWORD;
        node->value = *cursor;
        cursor += 4;
    } else {
        node->value = parse_number();
    }
    return node;
}

static uint32_t hash_tree(const Node *node) {
    uint32_t hash = node->kind + (uint32_t)node->value;
    for (const Node *child = node->first_child; child; child = child->next)
        hash = update_checksum(hash, hash_tree(child));
    return hash;
}

static uint32_t run_benchmark(int size) {
    uint32_t checksum = 0;
    generate_value(document, 0);
    while (size--) {
        cursor = document;
        node_count = 0;
        checksum = update_checksum(checksum, hash_tree(parse_value()));
    }
    return checksum;
}
