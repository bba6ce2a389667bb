; Two counting loops that mix a sum, with no division. Input: n.
    int 1
    store 0
    push 0
    store 3
    load 0
    store 1
outer:
    load 0
    store 2
inner:
    load 1
    load 2
    mul
    load 3
    add
    store 3
    push 1000000007
    load 3
    gt
    jz small
    push -1000000007
    load 3
    add
    store 3
small:
    load 2
    push -1
    add
    dup
    store 2
    jz next
    jmp inner
next:
    load 1
    push -1
    add
    dup
    store 1
    jz done
    jmp outer
done:
    load 3
    int 0
