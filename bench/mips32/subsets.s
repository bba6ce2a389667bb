        .include "start.s"
main:
        move $v0, $zero
        jal choose
        j finish
choose:
        bnez $a1, short
        addiu $v0, $v0, 1
        jr $ra
short:
        beqz $a0, back
        addiu $sp, $sp, -4
        sw $ra, 0($sp)
        bgt $a0, $a1, without
        subu $a1, $a1, $a0
        addiu $a0, $a0, -1
        jal choose
        addiu $a0, $a0, 1
        addu $a1, $a1, $a0
without:
        addiu $a0, $a0, -1
        jal choose
        addiu $a0, $a0, 1
        lw $ra, 0($sp)
        addiu $sp, $sp, 4
back:
        jr $ra
