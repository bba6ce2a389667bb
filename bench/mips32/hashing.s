        .include "start.s"
main:
        li $s1, 12345
        la $s2, heap
        li $s3, 0x3FFFFC
        move $v0, $zero
round:
        addu $t0, $s2, $s3
clear:
        sw $zero, 0($t0)
        addiu $t0, $t0, -4
        bne $t0, $s2, clear
        sw $zero, 0($t0)
        move $s4, $a0
key:
        shuffle $s1
        srl $t0, $s1, 10
        and $t0, $t0, $s3
probe:
        addiu $v0, $v0, 1
        addu $t1, $s2, $t0
        lw $t2, 0($t1)
        beqz $t2, free
        addiu $t0, $t0, 4
        and $t0, $t0, $s3
        j probe
free:
        addiu $s4, $s4, -1
        sw $s1, 0($t1)
        bgtz $s4, key
        addiu $a1, $a1, -1
        bgtz $a1, round
        j finish
