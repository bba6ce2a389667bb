        .include "start.s"
main:
        li $s1, 12345
        la $s5, heap
        sll $s0, $a0, 2
        addu $s0, $s0, $s5
        move $t0, $s5
fill:
        shuffle $s1
        srl $t1, $s1, 22
        sw $t1, 0($t0)
        addiu $t0, $t0, 4
        bne $t0, $s0, fill
        move $s2, $s5
        move $s4, $zero
row:
        move $s3, $s5
pair:
        lw $a0, 0($s2)
        lw $a1, 0($s3)
        jal multiply
        addiu $s3, $s3, 4
        addu $s4, $s4, $v0
        bne $s3, $s0, pair
        addiu $s2, $s2, 4
        bne $s2, $s0, row
        move $v0, $s4
        j finish
multiply:
        move $v0, $zero
        beqz $a1, done
bit:
        andi $t0, $a1, 1
        beqz $t0, even
        addu $v0, $v0, $a0
even:
        srl $a1, $a1, 1
        sll $a0, $a0, 1
        bnez $a1, bit
done:
        jr $ra
