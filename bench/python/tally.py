def main(n):
    x, counts = 1, {}
    for _ in range(n):
        x = x * 48271 % 100003
        count = counts.get(x)
        count = 1 if count is None else count + 1
        counts[x] = count
    return count


print(main(int(input())))
