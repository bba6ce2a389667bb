        .include "start.s"
main:
        move $s0, $a0
        move $s7, $a1
        li $s1, 12345
        la $s2, heap
        move $t0, $s2
        sll $s3, $s0, 2
        addu $s3, $s3, $s2
        move $t1, $zero
        move $v0, $zero
fill:
        shuffle $s1
        srl $t2, $s1, 26
        addu $t1, $t1, $t2
        sw $t1, 0($t0)
        addiu $t0, $t0, 4
        bne $t0, $s3, fill
key:
        shuffle $s1
        srl $a0, $s1, 11
        jal find
        addiu $s7, $s7, -1
        addu $v0, $v0, $t0
        bgtz $s7, key
        j finish
find:
        move $t0, $zero
        move $t1, $s0
halve:
        addu $t2, $t0, $t1
        srl $t2, $t2, 1
        sll $t3, $t2, 2
        addu $t3, $t3, $s2
        lw $t3, 0($t3)
        bgt $a0, $t3, above
        move $t1, $t2
        j test
above:
        addiu $t0, $t2, 1
test:
        bne $t1, $t0, halve
        jr $ra
