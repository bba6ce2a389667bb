        .include "start.s"
main:
        move $s0, $a0
        li $s1, 12345
        move $v0, $zero
        li $a1, 10
value:
        shuffle $s1
        srl $a0, $s1, 1
digit:
        jal divide
        addu $v0, $v0, $t2
        bnez $a0, digit
        addiu $s0, $s0, -1
        bgtz $s0, value
        j finish
divide:
        move $t2, $zero
        li $t0, 32
bit:
        srl $t1, $a0, 31
        sll $t2, $t2, 1
        or $t2, $t2, $t1
        sll $a0, $a0, 1
        bgt $a1, $t2, small
        subu $t2, $t2, $a1
        addiu $a0, $a0, 1
small:
        addiu $t0, $t0, -1
        bgtz $t0, bit
        jr $ra
