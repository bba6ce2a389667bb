; A Fibonacci number, by two calls for each. Input: n.
main:
    int 1
    call fib
    int 0
    ret
fib:
    store 0
    push 2
    load 0
    lt
    jz split
    load 0
    ret
split:
    load 0
    push -1
    add
    call fib
    load 0
    push -2
    add
    call fib
    add
    ret
