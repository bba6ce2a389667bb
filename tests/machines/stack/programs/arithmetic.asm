push -2
push 7
div
int 0       ; # out: -4
push -2
push 7
mod
int 0       ; # out: -1
push 1
push 2
gt
int 0       ; # out: 1
push "a"
push "a"
eq
int 0       ; # out: 1
push "1"
push 1
eq
int 0       ; # out: 0
push 0
push 1
mod         ; # error: division by zero
