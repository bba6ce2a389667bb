; Takeuchi's function of n, 2 * n / 3 and n / 3. Input: n.
main:
    int 1
    store 0
    load 0
    push 3
    load 0
    push 2
    mul
    div
    push 3
    load 0
    div
    call tak
    int 0
    ret
tak:
    store 2
    store 1
    store 0
    load 0
    load 1
    lt
    jz last
    load 0
    push -1
    add
    load 1
    load 2
    call tak
    load 1
    push -1
    add
    load 2
    load 0
    call tak
    load 2
    push -1
    add
    load 0
    load 1
    call tak
    call tak
    ret
last:
    load 2
    ret
