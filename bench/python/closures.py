def create_adder(addend):
    return lambda value: value + addend


def main(n):
    adder, total = create_adder(7), 0
    for _ in range(n):
        total = adder(total)
    return total


print(main(int(input())))
