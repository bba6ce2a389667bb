        .include "start.s"
main:
        la $s2, heap
        sll $s0, $a0, 2
        addu $s0, $s0, $s2
        move $s7, $a1
        li $s1, 12345
item:
        shuffle $s1
        srl $a0, $s1, 24
        addiu $a0, $a0, 1
        sll $a0, $a0, 2
        shuffle $s1
        srl $a1, $s1, 20
        move $t0, $s0
size:
        subu $t1, $t0, $a0
        lw $t2, 0($t1)
        lw $t3, 0($t0)
        addu $t2, $t2, $a1
        bgt $t3, $t2, worse
        sw $t2, 0($t0)
worse:
        addiu $t0, $t0, -4
        bne $t1, $s2, size
        addiu $s7, $s7, -1
        bgtz $s7, item
        lw $v0, 0($s0)
        j finish
