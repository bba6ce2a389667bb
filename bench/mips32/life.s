        .include "start.s"
main:
        move $s7, $a0
        li $s1, 12345
        la $s2, heap
        la $s3, heap+76000
        li $s5, 508
        li $s6, 65024
        li $t8, 2
        li $t9, 3
        move $v0, $zero
        li $a0, 512
sow:
        li $a1, 4
seed:
        shuffle $s1
        srl $t1, $s1, 31
        addu $t0, $a0, $a1
        addu $t0, $t0, $s2
        addiu $a1, $a1, 4
        sw $t1, 0($t0)
        bne $a1, $s5, seed
        addiu $a0, $a0, 512
        bne $a0, $s6, sow
generation:
        li $a0, 512
row:
        li $a1, 4
cell:
        addu $t0, $a0, $a1
        addu $t3, $t0, $s3
        addu $t0, $t0, $s2
        lw $t1, -516($t0)
        lw $t2, -512($t0)
        addu $t1, $t1, $t2
        lw $t2, -508($t0)
        addu $t1, $t1, $t2
        lw $t2, -4($t0)
        addu $t1, $t1, $t2
        lw $t2, 4($t0)
        addu $t1, $t1, $t2
        lw $t2, 508($t0)
        addu $t1, $t1, $t2
        lw $t2, 512($t0)
        addu $t1, $t1, $t2
        lw $t2, 516($t0)
        addu $t1, $t1, $t2
        li $t2, 1
        beq $t1, $t9, known
        lw $t2, 0($t0)
        beq $t1, $t8, known
        move $t2, $zero
known:
        sw $t2, 0($t3)
        addiu $a1, $a1, 4
        addu $v0, $v0, $t2
        bne $a1, $s5, cell
        addiu $a0, $a0, 512
        bne $a0, $s6, row
        move $t0, $s2
        move $s2, $s3
        addiu $s7, $s7, -1
        move $s3, $t0
        bgtz $s7, generation
        j finish
