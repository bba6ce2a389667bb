// The Stack pane, and the breakpoint options, watchpoint kinds and displays of the Breakpoints pane.
import { expectAccessible } from "./axe";
import { expect, test } from "./workbench";

const RECURSIVE_PROGRAM = `.data
array: .word 3, 5, 8
.text
main:  li $a0, 6
       jal sum
       lw $t0, array
       li $t1, 1
       li $v0, 10
       syscall
sum:   addiu $sp, $sp, -12
       sw $ra, 8($sp)
       sw $s0, 4($sp)
       move $s0, $a0
       beqz $a0, done
       addiu $a0, $a0, -1
       jal sum
done:  lw $s0, 4($sp)
       lw $ra, 8($sp)
       addiu $sp, $sp, 12
       jr $ra
`;

test("breakpoint options, the stack, displays, read watchpoints and running to a line", async ({
  workbench,
  page,
}) => {
  // These settings have none of the optional keys.
  const settings = { breakpoints: [{ line: 14, condition: "" }], watchpoints: ["word[array]"] };
  await workbench.openFiles({ name: "sum.asm", text: RECURSIVE_PROGRAM, settings });
  const breakpointsPane = await workbench.showPane("Breakpoints");
  await page.getByRole("button", { name: "Edit the breakpoint on line 14" }).press("Enter");
  await workbench.submitField("Ignore count", "-1");
  await expect(workbench.alert).toContainText("must be an integer");
  await page.getByLabel("Temporary").press("Space");
  await workbench.submitField("Ignore count", "2");
  await workbench.getField("Kind of the watchpoint on word[array]").selectOption("read");
  for (const text of ["$s0", "/3dw array"]) {
    await workbench.getField("Expression").fill(text);
    await breakpointsPane.getByRole("button", { name: "Display", exact: true }).press("Enter");
  }

  // The options follow the line through an edit.
  await workbench.editor.press("Control+Home");
  await page.keyboard.press("Enter");
  await expect(breakpointsPane).toContainText("Line 15, temporary, from hit 3");
  await page.keyboard.press("Control+Enter");
  await expect(page.locator(".display-value")).toHaveText(["4", /3 +5 +8$/]);
  await expect(breakpointsPane).not.toContainText("Line 15");
  await expectAccessible(page);

  await workbench.showPane("Stack");
  const frames = page.locator(".stack-frame");
  await expect(frames.locator("h2 code")).toHaveText(["sum", "sum", "sum", /main|Top level/]);
  await expect(frames.first().locator(".value")).toHaveText([
    /\+0 /,
    /saved \$s0 5/,
    /saved \$ra 0x\w+ <done>/,
  ]);
  await expectAccessible(page);

  await page.keyboard.press("Control+Enter");
  await expect(workbench.output).toContainText("is read as 3");
  await workbench.clickToken("syscall");
  await page.keyboard.press("Control+F10");
  await expect(workbench.currentLine).toContainText("syscall");
});
