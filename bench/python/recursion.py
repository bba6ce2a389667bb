def compute_fibonacci(n):
    return n if n < 2 else compute_fibonacci(n - 1) + compute_fibonacci(n - 2)


print(compute_fibonacci(int(input())))
