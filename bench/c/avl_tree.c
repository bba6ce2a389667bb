/* Recursive insertion and removal in an AVL tree, with nodes from a free list. */
#include "common.h"

typedef struct Node {
    uint32_t key;
    int height;
    struct Node *children[2];
} Node;

static Node *free_nodes;

static int get_height(const Node *node) { return node ? node->height : 0; }

static void update_height(Node *node) {
    int left = get_height(node->children[0]), right = get_height(node->children[1]);
    node->height = 1 + (left > right ? left : right);
}

/* Make the child on `side` the root of the subtree, and return it. */
static Node *rotate_subtree(Node *node, int side) {
    Node *child = node->children[side];
    node->children[side] = child->children[!side];
    child->children[!side] = node;
    update_height(node);
    update_height(child);
    return child;
}

static Node *balance_subtree(Node *node) {
    update_height(node);
    int difference = get_height(node->children[1]) - get_height(node->children[0]);
    if (abs(difference) < 2)
        return node;
    int side = difference > 0;
    Node *child = node->children[side];
    if (get_height(child->children[!side]) > get_height(child->children[side]))
        node->children[side] = rotate_subtree(child, !side);
    return rotate_subtree(node, side);
}

static Node *insert_key(Node *node, uint32_t key) {
    if (!node) {
        node = free_nodes ? free_nodes : calloc(1, sizeof *node);
        free_nodes = node->children[0];
        *node = (Node){key, 1, {NULL, NULL}};
        return node;
    }
    if (key != node->key)
        node->children[key > node->key] = insert_key(node->children[key > node->key], key);
    return balance_subtree(node);
}

static Node *remove_key(Node *node, uint32_t key) {
    if (!node)
        return NULL;
    if (key != node->key) {
        node->children[key > node->key] = remove_key(node->children[key > node->key], key);
    } else if (node->children[0] && node->children[1]) {
        Node *successor = node->children[1];
        while (successor->children[0])
            successor = successor->children[0];
        node->key = successor->key;
        node->children[1] = remove_key(node->children[1], node->key);
    } else {
        Node *child = node->children[!node->children[0]];
        node->children[0] = free_nodes;
        free_nodes = node;
        return child;
    }
    return balance_subtree(node);
}

static uint32_t hash_tree(const Node *node) {
    if (!node)
        return 0;
    return update_checksum(hash_tree(node->children[0]), node->key) + hash_tree(node->children[1]);
}

static uint32_t run_benchmark(int size) {
    Node *root = NULL;
    while (size--) {
        root = insert_key(root, generate_random() % 20000);
        root = remove_key(root, generate_random() % 20000);
    }
    return hash_tree(root);
}
