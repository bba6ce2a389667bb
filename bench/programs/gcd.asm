; Adds up the greatest common divisors of all pairs of numbers up to n. Input: n.
    int 1
    dup
    store 0
    store 1
    push 0
row:
    load 1
    jz done
    load 0
    store 2
pair:
    load 1
    store 3
    load 2
    store 4
divide:
    load 4
    jz found
    load 4
    load 3
    mod
    load 4
    store 3
    store 4
    jmp divide
found:
    load 3
    add
    load 2
    push -1
    add
    dup
    store 2
    jz next
    jmp pair
next:
    load 1
    push -1
    add
    store 1
    jmp row
done:
    int 0
