import { expect, test } from "./workbench";

test("the content of an .asm file selects its machine, even for a run during loading", async ({
  workbench,
}) => {
  await workbench.openFiles({ name: "answer.asm", text: "li $a0, 42\nli $v0, 1\nsyscall\n" });
  await workbench.clickButton("Run");
  await workbench.expectStatus("Halted");
  await expect(workbench.output).toContainText("42");
  await expect(workbench.editor.locator(".token-register").first()).toHaveText("$a0");
  await expect(workbench.page.locator(".node", { hasText: "syscall" })).toBeVisible();
});
