; The Collatz steps of all numbers up to n, with the number kept on the stack. Input: n.
    int 1
    store 0
    push 0
    store 1
start:
    load 0
    jz done
    load 0
again:
    dup
    push -1
    add
    jz reached
    load 1
    push 1
    add
    store 1
    dup
    push 2
    swap
    mod
    jz even
    push 3
    mul
    push 1
    add
    jmp again
even:
    push 2
    swap
    div
    jmp again
reached:
    drop
    load 0
    push -1
    add
    store 0
    jmp start
done:
    load 1
    int 0
