def main(n):
    marks, count = {}, 0
    for candidate in range(2, n):
        if not marks.get(candidate):
            count += 1
            for multiple in range(2 * candidate, n, candidate):
                marks[multiple] = 1
    return count


print(main(int(input())))
