        .include "start.s"
main:
        move $s0, $a0
        li $s1, 12345
        move $v0, $zero
pair:
        shuffle $s1
        srl $a0, $s1, 1
        ori $a0, $a0, 1
        shuffle $s1
        srl $a1, $s1, 1
        ori $a1, $a1, 1
        beq $a0, $a1, found
reduce:
        bgt $a0, $a1, ordered
        move $t0, $a0
        move $a0, $a1
        move $a1, $t0
ordered:
        subu $a0, $a0, $a1
halve:
        srl $a0, $a0, 1
        andi $t0, $a0, 1
        beqz $t0, halve
        bne $a0, $a1, reduce
found:
        addiu $s0, $s0, -1
        addu $v0, $v0, $a0
        bgtz $s0, pair
        j finish
