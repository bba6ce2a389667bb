        .include "start.s"
main:
        sll $s0, $a0, 2
        li $s6, 1
        la $s2, heap
        move $v0, $zero
        move $a0, $zero
        jal place
        j finish
place:
        bne $a0, $s0, search
        addiu $v0, $v0, 1
        jr $ra
search:
        addiu $sp, $sp, -8
        sw $ra, 0($sp)
        move $t0, $zero
try:
        addu $t4, $s2, $t0
        lw $t3, 0($t4)
        bnez $t3, next
        addu $t1, $t4, $a0
        lw $t3, 400($t1)
        bnez $t3, next
        subu $t2, $t4, $a0
        lw $t3, 1000($t2)
        bnez $t3, next
        sw $s6, 0($t4)
        sw $s6, 400($t1)
        sw $s6, 1000($t2)
        sw $t0, 4($sp)
        addiu $a0, $a0, 4
        jal place
        addiu $a0, $a0, -4
        lw $t0, 4($sp)
        addu $t4, $s2, $t0
        addu $t1, $t4, $a0
        subu $t2, $t4, $a0
        sw $zero, 0($t4)
        sw $zero, 400($t1)
        sw $zero, 1000($t2)
next:
        addiu $t0, $t0, 4
        bne $t0, $s0, try
        lw $ra, 0($sp)
        addiu $sp, $sp, 8
        jr $ra
