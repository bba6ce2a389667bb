"""Translates a program to C step by step. With flat memory and no step count, it bounds a JIT's speed."""

from tickwork.ir import nodes
from tickwork.passes.dead_flags import eliminate_dead_flag_writes

_OPERATION_TEMPLATES = {
    "add": "({} + {})",
    "sub": "({} - {})",
    "and": "({} & {})",
    "or": "({} | {})",
    "xor": "({} ^ {})",
    "shl": "({} << ({} & 31))",
    "shr": "({} >> ({} & 31))",
    "rotl": "rotl({}, {})",
    "rotr": "rotl({}, -{})",
    "eq": "({} == {})",
    "ne": "({} != {})",
    "gt": "((int){} > (int){})",
}

_PROGRAM_TEMPLATE = """
#include <stdio.h>
#include <sys/mman.h>
static unsigned rotl(unsigned a, unsigned n) { return a << (n & 31) | a >> (-n & 31); }
static unsigned next(void) { int n; return scanf("%%d", &n) == 1 ? n : 0; }
int main(void) {
    unsigned *memory = mmap(0, 4ul << 32, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    unsigned t0, %s;
    %s
}
"""


def translate_to_c(assembly):
    values = assembly.loader.create_unseeded_values()
    variables = ", ".join(f"{variable.name} = {values[variable.slot]:d}" for variable in assembly.variables)
    steps = [eliminate_dead_flag_writes(assembly, address) for address in range(len(assembly))]
    # Every indirect jump is assumed to return from the call sequence `ldpc`, `addi`, `jmp`.
    return_addresses = [step.address + 3 for step in steps if step.reads_pc]
    return _PROGRAM_TEMPLATE % (
        variables,
        "\n    ".join(_translate_step(step, return_addresses) for step in steps),
    )


def _translate_step(step, return_addresses):
    statements = [_translate_action(action) for action in step.actions]
    statements += [
        f"{variable.name} = {_translate_expression(value)};"
        for variable, value in step.writes
        if not variable.transient
    ]
    match step.terminator:
        case nodes.Goto(target):
            statements.append(f"goto at{target};")
        case nodes.Branch(condition, taken):
            statements.append(f"if {_translate_expression(condition)} goto at{taken};")
        case nodes.IndirectJump(target):
            cases = " ".join(f"case {address}: goto at{address};" for address in return_addresses)
            statements.append(f"switch ({_translate_expression(target)}) {{ {cases} default: return 1; }}")
        case nodes.StopReason():
            statements.append("return 0;")
    return f"at{step.address}: {' '.join(statements)}"


def _translate_action(action):
    match action:
        case nodes.Load(result, address):
            return f"{_translate_expression(result)} = memory[{_translate_expression(address)}];"
        case nodes.Store(address, value):
            return f"memory[{_translate_expression(address)}] = {_translate_expression(value)};"
        case nodes.Read(result):
            return f"{_translate_expression(result)} = next();"
        case nodes.Print(value, "\n"):
            return f'printf("%d\\n", {_translate_expression(value)});'
    raise NotImplementedError(action)


def _translate_expression(expression):
    match expression:
        case nodes.Const(value):
            return f"(unsigned){value}"
        case nodes.Var(name):
            return name
        case nodes.Temp(number):
            return f"t{number}"
        case nodes.Apply(operation, operands):
            return _OPERATION_TEMPLATES[operation.name].format(*map(_translate_expression, operands))
