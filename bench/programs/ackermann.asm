; Adds up Ackermann's function of 3 and 9 n times: deep calls, and tail calls. Input: n.
main:
    int 1
    store 0
    push 0
again:
    load 0
    jz done
    push 3
    push 9
    call ack
    add
    load 0
    push -1
    add
    store 0
    jmp again
done:
    int 0
    ret
ack:
    store 1
    store 0
    load 0
    jz top
    load 0
    push -1
    add
    load 1
    jz edge
    load 0
    load 1
    push -1
    add
    call ack
    call ack
    ret
edge:
    push 1
    call ack
    ret
top:
    load 1
    push 1
    add
    ret
