        .include "start.s"
main:   move $s0, $a0
        li $s3, 0
        move $s1, $s0
row:    move $s2, $s0
column: move $a0, $s1
        move $a1, $s2
        jal larger
        jal mix
        addu $a0, $s1, $s2
        move $a1, $s0
        jal larger
        jal mix
        addiu $s2, $s2, -1
        bgtz $s2, column
        addiu $s1, $s1, -1
        bgtz $s1, row
        move $v0, $s3
        j finish
larger: move $v0, $a0
        bgt $a0, $a1, chosen
        move $v0, $a1
chosen: jr $ra
mix:    rol $s3, $s3, 5
        addu $s3, $s3, $v0
        jr $ra
