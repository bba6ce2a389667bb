def build_tree(depth):
    node = {}
    if depth:
        node[0] = build_tree(depth - 1)
        node[1] = build_tree(depth - 1)
    return node


def count_nodes(node):
    left = node.get(0)
    return 1 if left is None else count_nodes(left) + count_nodes(node.get(1)) + 1


print(count_nodes(build_tree(int(input()))))
