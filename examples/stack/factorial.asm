; Reads n, and prints n! by recursion. Try 1000.
main:
    int 1
    call factorial
    int 0
    ret

factorial:
    dup
    push 0
    lt                          ; The top is the left operand, so this is 0 < n.
    jz one
    dup
    push -1
    add
    call factorial
    mul
    ret
one:
    drop
    push 1
    ret
