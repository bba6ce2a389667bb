        .include "start.s"
main:
        li $s1, 12345
        la $s5, heap
        la $s2, heap+262144
        la $s3, heap+524288
        sll $s0, $a0, 2
        move $t0, $zero
fill:
        shuffle $s1
        srl $t1, $s1, 30
        addu $t2, $s5, $t0
        sw $t1, 0($t2)
        shuffle $s1
        srl $t1, $s1, 30
        addu $t2, $s2, $t0
        sw $t1, 0($t2)
        addiu $t0, $t0, 4
        bne $t0, $s0, fill
        addu $s6, $s5, $s0
        addu $s7, $s3, $s0
row:
        lw $a0, 0($s5)
        move $t0, $s2
        move $t2, $s3
        move $v0, $zero
        move $a1, $zero
cell:
        lw $t3, 0($t2)
        lw $t1, 0($t0)
        bne $t1, $a0, differ
        addiu $v0, $a1, 1
        j keep
differ:
        bgt $v0, $t3, keep
        move $v0, $t3
keep:
        sw $v0, 0($t2)
        move $a1, $t3
        addiu $t2, $t2, 4
        addiu $t0, $t0, 4
        bne $t2, $s7, cell
        addiu $s5, $s5, 4
        bne $s5, $s6, row
        j finish
