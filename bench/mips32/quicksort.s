        .include "start.s"
main:
        la $s2, heap
        sll $s0, $a0, 2
        addu $s0, $s0, $s2
        srl $s3, $a0, 1
        sll $s3, $s3, 2
        addu $s3, $s3, $s2
        move $s7, $a1
        li $s1, 12345
        move $v0, $zero
round:
        move $t0, $s2
fill:
        shuffle $s1
        sw $s1, 0($t0)
        addiu $t0, $t0, 4
        bne $t0, $s0, fill
        move $a0, $s2
        addiu $a1, $s0, -4
        jal sort
        lw $t0, 0($s3)
        addiu $s7, $s7, -1
        addu $v0, $v0, $t0
        bgtz $s7, round
        j finish
sort:
        bgt $a1, $a0, split
        jr $ra
split:
        lw $t0, 0($a1)
        move $t1, $a0
        move $t2, $a0
look:
        lw $t3, 0($t2)
        bgt $t3, $t0, larger
        lw $t4, 0($t1)
        sw $t3, 0($t1)
        sw $t4, 0($t2)
        addiu $t1, $t1, 4
larger:
        addiu $t2, $t2, 4
        bne $t2, $a1, look
        lw $t4, 0($t1)
        sw $t0, 0($t1)
        sw $t4, 0($a1)
        addiu $sp, $sp, -12
        sw $ra, 0($sp)
        sw $t1, 4($sp)
        sw $a1, 8($sp)
        addiu $a1, $t1, -4
        jal sort
        lw $a0, 4($sp)
        lw $a1, 8($sp)
        addiu $a0, $a0, 4
        jal sort
        lw $ra, 0($sp)
        addiu $sp, $sp, 12
        jr $ra
