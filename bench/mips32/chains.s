        .include "start.s"
main:
        li $s1, 12345
        la $s2, heap
        la $s3, heap + 0x100000
        move $v0, $zero
round:
        move $t0, $s2
        la $t1, heap + 0x10000
clear:
        sw $zero, 0($t0)
        addiu $t0, $t0, 4
        bne $t0, $t1, clear
        move $s5, $s3
        move $s4, $a0
key:
        shuffle $s1
        srl $t0, $s1, 16
        andi $t1, $t0, 16383
        sll $t1, $t1, 2
        addu $t1, $t1, $s2
        lw $t2, 0($t1)
        move $t3, $t2
follow:
        beqz $t3, insert
        lw $t4, 0($t3)
        beq $t4, $t0, found
        lw $t3, 4($t3)
        j follow
insert:
        sw $t0, 0($s5)
        sw $t2, 4($s5)
        sw $s5, 0($t1)
        addiu $s5, $s5, 8
        j next
found:
        addiu $v0, $v0, 1
next:
        addiu $s4, $s4, -1
        bgtz $s4, key
        addiu $a1, $a1, -1
        bgtz $a1, round
        j finish
