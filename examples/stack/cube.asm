; Reads a number, and prints its cube.
main:
    int 1
    call cube
    int 0
    ret

cube:
    store 0
    load 0
    load 0
    mul
    load 0
    mul
    ret
