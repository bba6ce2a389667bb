"""The labels and likely causes in the messages of faults."""

import pytest

import tickwork

DATA = '.data\ntext: .asciiz "ab"\nbuffer: .space 9\n.align 2\narray: .word 1, 2\n.text\nmain:\n'


@pytest.mark.parametrize(
    ("code", "message", "hint"),
    [
        ("lw $t0, buffer", "0x10010003 <buffer>", "put `.align 2` before `buffer`"),
        ("lh $t0, buffer", "0x10010003 <buffer>", "put `.align 1` before `buffer`"),
        ("li $t1, 1\nlw $t0, array($t1)", "<array+1>", "multiply an array index by 4"),
        ("lw $t0, array\nlw $t1, ($t0)", "0x00000001", "use `la`"),
        ("lw $a0, array\nli $v0, 4\nsyscall", "0x00000001", "use `la`"),
        ("sw $t1, 4($t0)", "0x00000004", "$t0 is 0, a null pointer"),
        ("addi $sp, $sp, -2\nsw $ra, ($sp)", "not a multiple of 4", "keep $sp"),
        ("la $t0, main\nsw $t0, 4($t0)", "<main+4>", "text segment"),
        ("addi $sp, $sp, -4096\nsw $ra, ($sp)\njal main", "stack overflow", "recursion"),
        ("la $t0, array\njr $t0", "<array>, which is in the data segment", "`.text` missing"),
        ("li $ra, 44\njr $ra", "cannot return to address 0x0000002c", "was $ra overwritten"),
        ("la $ra, main+2\njr $ra", "not a multiple of 4", "was $ra overwritten"),
    ],
)
def test_fault_names_the_address_and_its_likely_cause(code, message, hint):
    result = tickwork.assemble(DATA + code, "mips32").run()
    assert result.status == "fault"
    assert message in result.diagnostics[-1].message
    assert hint in result.diagnostics[-1].hint
