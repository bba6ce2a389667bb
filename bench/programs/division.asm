; Counts the primes below n by trial division. Input: n.
    int 1
    store 0
    push 0
    store 3
    push 2
    store 1
candidate:
    load 0
    load 1
    lt
    jz done
    push 2
    store 2
trial:
    load 2
    load 2
    load 1
    div
    lt
    jz divide
    load 3
    push 1
    add
    store 3
    jmp next
divide:
    load 2
    load 1
    mod
    jz next
    load 2
    push 1
    add
    store 2
    jmp trial
next:
    load 1
    push 1
    add
    store 1
    jmp candidate
done:
    load 3
    int 0
