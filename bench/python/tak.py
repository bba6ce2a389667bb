def compute_tak(x, y, z):
    if y >= x:
        return z
    return compute_tak(compute_tak(x - 1, y, z), compute_tak(y - 1, z, x), compute_tak(z - 1, x, y))


n = int(input())
print(compute_tak(n, 2 * n // 3, n // 3))
