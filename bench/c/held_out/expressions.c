/* Evaluates syntax trees whose nodes dispatch through function pointers. */
#include "../common.h"

typedef struct Node Node;
typedef uint32_t Evaluator(const Node *node, const uint32_t *variables);
struct Node {
    Evaluator *evaluate;
    uint32_t value;
    Node *operands[3];
};

#define OPERAND(index) node->operands[index]->evaluate(node->operands[index], variables)
#define DEFINE_EVALUATOR(name, result) \
    static uint32_t evaluate_##name(const Node *node, const uint32_t *variables) { return result; }

DEFINE_EVALUATOR(constant, node->value)
DEFINE_EVALUATOR(variable, variables[node->value % 8])
DEFINE_EVALUATOR(sum, OPERAND(0) + OPERAND(1))
DEFINE_EVALUATOR(difference, OPERAND(0) - OPERAND(1))
DEFINE_EVALUATOR(product, OPERAND(0) * OPERAND(1))
DEFINE_EVALUATOR(remainder, OPERAND(0) % (OPERAND(1) | 1))
DEFINE_EVALUATOR(conditional, OPERAND(0) % 8 ? OPERAND(1) : OPERAND(2))

static Evaluator *const evaluators[] = {
    evaluate_constant, evaluate_variable,  evaluate_sum,         evaluate_difference,
    evaluate_product,  evaluate_remainder, evaluate_conditional,
};

static Node *generate_tree(int depth) {
    Node *node = malloc(sizeof *node);
    node->evaluate = evaluators[depth ? 2 + generate_random() % 5 : generate_random() % 2];
    node->value = generate_random();
    for (int index = 0; index < 3 && depth; index++)
        node->operands[index] = generate_tree(depth - 1);
    return node;
}

static uint32_t run_benchmark(int size) {
    uint32_t variables[8] = {0}, checksum = 0;
    Node *root = generate_tree(7);
    while (size--) {
        variables[size % 8] = generate_random();
        checksum = update_checksum(checksum, root->evaluate(root, variables));
    }
    return checksum;
}
