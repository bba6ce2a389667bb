main: call f
    halt
f:  push 1
    call g
    halt
g:  add         ; # error: 4:5: call g
