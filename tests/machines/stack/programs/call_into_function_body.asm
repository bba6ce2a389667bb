main: push 1
    store 0
    push 5
    push f
    push 4
    add
    call
    int 0       ; # out: 6
    load 0
    int 0       ; # out: 1
    push f
    push 1
    add
    call        ; # error: no instruction starts at the address 26
    halt
f:  push 100
    store 0
    push 1
    add
