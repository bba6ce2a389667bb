main            ; # error: write `main:`
psuh 1          ; # error: did you mean `push`?
add 2           ; # error: `push` the value first
push            ; # error: needs an operand
int 2           ; # error: `int 1`: push the next integer
jz nowher       ; # error: did you mean `nowhere`?
nowhere: push hello     ; # error: for a string
push "a\qb"     ; # error: unknown escape
push "a"b       ; # error: nothing may follow
push “x”        ; # error: LEFT DOUBLE QUOTATION MARK
push 1.5        ; # error: not an integer
store -1        ; # error: a local's number
:push 1         ; # error: round a list
pop             ; # error: `drop`
NOWHERE:        ; # error: defined twice
