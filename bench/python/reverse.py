def main(n):
    text, total = bytearray(b"pack my box with five dozen jugs"), 0
    for _ in range(n):
        rest, text = text, bytearray()
        while rest:
            head, rest = rest[:1], rest[1:]
            text = head + text
        total += text.find(b"x")
    return total


print(main(int(input())))
