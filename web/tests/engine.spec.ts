// Generated WebAssembly in the browser's engine. Without native code, each run would exceed the timeout.
import { expect, test } from "./workbench";

/** Prints Fibonacci number 38, and adds 0.5 to a double in each leaf call. It takes 1.5 billion steps. */
const RECURSIVE_PROGRAM = `.data
half: .double 0.5
.text
main:  l.d $f2, half
       li $a0, 38
       jal fib
       move $a0, $v0
       li $v0, 1
       syscall
       li $a0, ' '
       li $v0, 11
       syscall
       li $v0, 3
       syscall
       li $v0, 10
       syscall
fib:   bgt $a0, 1, recurse
       add.d $f12, $f12, $f2
       move $v0, $a0
       jr $ra
recurse:
       addiu $sp, $sp, -12
       sw $ra, 0($sp)
       sw $a0, 4($sp)
       addiu $a0, $a0, -1
       jal fib
       sw $v0, 8($sp)
       lw $a0, 4($sp)
       addiu $a0, $a0, -2
       jal fib
       lw $t0, 8($sp)
       lw $ra, 0($sp)
       addu $v0, $v0, $t0
       addiu $sp, $sp, 12
       jr $ra
`;

test("calls, memory and floats run natively, forwards and backwards @cross-browser", async ({
  workbench,
}) => {
  await workbench.openFiles({ name: "fib.mips", text: RECURSIVE_PROGRAM, settings: { sanitize: false } });
  await workbench.clickButton("Run");
  await expect(workbench.output.locator(".output")).toHaveText("39088169 3.1622993E7");
  await workbench.clickLineNumber(18);
  await workbench.clickButton("Run backwards");
  await expect(workbench.currentLine).toContainText("add.d");
  await workbench.expectValue("$a0", "0");
});
