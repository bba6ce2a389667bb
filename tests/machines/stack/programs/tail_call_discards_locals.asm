    push 1
f:  jz use
    push 7
    store 0
    push 0
    call f
    ret
use: load 0     ; # error: nothing has been stored in local 0
