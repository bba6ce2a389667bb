# The counterpart of start.s for Tickwork, MARS and SPIM. It reads both arguments and prints the result.
        .macro shuffle (%x)
        sll $v1, %x, 13
        xor %x, %x, $v1
        srl $v1, %x, 17
        xor %x, %x, $v1
        sll $v1, %x, 5
        xor %x, %x, $v1
        .end_macro
        .data
heap:   .space 16777216
        .text
        li $v0, 5
        syscall
        move $a0, $v0
        li $v0, 5
        syscall
        move $a1, $v0
        j main
finish: move $a0, $v0
        li $v0, 1
        syscall
        li $v0, 10
        syscall
