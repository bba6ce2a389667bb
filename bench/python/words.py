def main(n):
    text, counts = b"the quick brown fox jumps over the lazy dog ", {}
    for _ in range(n):
        index = 0
        while index < 44:
            word_hash = 0
            while True:
                byte = text[index]
                index += 1
                if byte == 32:
                    break
                word_hash = (word_hash * 31 + byte) % 65521
            count = counts[word_hash] = counts.get(word_hash, 0) + 1
    return count


print(main(int(input())))
