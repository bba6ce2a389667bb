def main(n):
    text, total = bytearray(b"the quick brown fox jumps over the lazy dog"), 0
    for _ in range(n):
        head, text = text[:5], text[5:]
        text = text + head
        if (index := text.find(b"fox")) >= 0:
            total += index
        total += text[0]
    return total


print(main(int(input())))
