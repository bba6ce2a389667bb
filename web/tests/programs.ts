// For each machine, a program that doubles 21 in a loop.

export const DOUBLING_PROGRAMS = [
  {
    machine: "ourmips",
    name: "double.ourMIPS",
    lines: [
      "sysin t0",
      "addi zero t1 0",
      "again: addi t1 t1 2",
      "subi t0 t0 1",
      "bgt t0 zero again",
      "sysout t1",
      "systerm",
    ],
    input: "21",
    loop: { line: 4, total: "t1", condition: "t1 == 10" },
  },
  {
    machine: "register",
    name: "double.rm",
    lines: ["init r1 21", "again: r1- -> , done", "r0+", "r0+", "r2+ -> again", "done: halt"],
    loop: { line: 5, total: "r0", condition: "r0 == 10" },
  },
  {
    machine: "stack",
    name: "double.asm",
    lines: [
      ...["main:", "int 1", "store 0", "push 0", "store 1", "again:", "load 1", "push 2", "add", "store 1"],
      ...[
        "load 0",
        "push -1",
        "add",
        "dup",
        "store 0",
        "jz done",
        "jmp again",
        "done:",
        "load 1",
        "int 0",
        "ret",
      ],
    ],
    input: "21",
    loop: { line: 11, total: "local[1]", condition: "local[1] == 10" },
  },
  {
    machine: "nip",
    name: "double.nip",
    lines: [
      ...[
        "include standard",
        "function main",
        "slot n, total = 0",
        "apply read_line, 0, n",
        "apply parse_integer, n, n",
      ],
      ...[
        "again:",
        "add total, 2, total",
        "sub n, 1, n",
        "cgt n, again",
        "apply print_line, total, n",
        "end",
      ],
    ],
    input: "21",
    loop: { line: 8, total: "total", condition: "total == 10" },
  },
].map((program) => ({ ...program, text: `${program.lines.join("\n")}\n` }));
