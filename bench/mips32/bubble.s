        .include "start.s"
main:
        la $s4, heap
        sll $s0, $a0, 2
        addu $s0, $s0, $s4
        srl $s3, $a0, 1
        sll $s3, $s3, 2
        addu $s3, $s3, $s4
        li $s1, 12345
        move $v0, $zero
round:
        move $t0, $s4
fill:
        shuffle $s1
        sw $s1, 0($t0)
        addiu $t0, $t0, 4
        bne $t0, $s0, fill
        addiu $s2, $s0, -4
pass:
        move $t0, $s4
pair:
        lw $t1, 0($t0)
        lw $t2, 4($t0)
        bgt $t2, $t1, ordered
        sw $t2, 0($t0)
        sw $t1, 4($t0)
ordered:
        addiu $t0, $t0, 4
        bne $t0, $s2, pair
        addiu $s2, $s2, -4
        bne $s2, $s4, pass
        lw $t0, 0($s3)
        addiu $a1, $a1, -1
        addu $v0, $v0, $t0
        bgtz $a1, round
        j finish
