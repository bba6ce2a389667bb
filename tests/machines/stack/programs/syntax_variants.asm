other: halt
MAIN:One : Push +1_000
	push 0x10
two:MULTIPLY
    int 0           ; # out: 16000
    push −3
    call_to F.1
    push "a\\b;\"ü\""
    int 0           ; # out: -3 # out: a\b;"ü"
    return
f.1:inspect
