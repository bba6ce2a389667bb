; Think of a number from 1 to 100, and the machine guesses it.
; Local 0 is the lower bound, local 1 is the upper bound, and local 2 is the guess.
main:
    push "Think of a number from 1 to 100. Answer 0 if I am right, 1 if it is higher, -1 if it is lower."
    int 0
    push 1
    store 0
    push 100
    store 1
guess:
    load 1
    load 0
    gt
    jz ask
    push "You changed your number!"
    int 0
    halt
ask:
    push 2
    load 0
    load 1
    add
    div
    inspect
    store 2
    int 1
    dup
    jz found
    push 0
    lt
    jz lower
    load 2
    push 1
    add
    store 0
    jmp guess
lower:
    load 2
    push -1
    add
    store 1
    jmp guess
found:
    drop
    push "Got it."
    int 0
