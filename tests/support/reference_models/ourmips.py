"""An independent interpreter for the programs of `support.generators.ourmips`."""

REGISTER_MNEMONICS = ["add", "sub", "shl", "shr", "rol", "ror", "or", "and", "xor", "xnor"]
IMMEDIATE_MNEMONICS = ["addi", "subi", "shli", "shri", "roli", "rori"]


def to_signed(number):
    """Wrap `number` to a signed 32-bit integer."""
    return (number + 2**31) % 2**32 - 2**31


def compute_unwrapped(mnemonic, a, b):
    """Return the result of the register instruction `mnemonic` for `a` and `b`, before it is wrapped."""
    bits = f"{a % 2**32:032b}"
    shift = b % 32
    return {
        "add": a + b,
        "sub": a - b,
        "shl": a << shift,
        "shr": int(bits, 2) >> shift,
        "rol": int(bits[shift:] + bits[:shift], 2),
        "ror": int(bits[32 - shift :] + bits[: 32 - shift], 2),
        "or": a | b,
        "and": a & b,
        "xor": a ^ b,
        "xnor": ~(a ^ b),
    }[mnemonic]


def unescape_string(literal):
    return literal.replace("\\n", "\n").replace('\\"', '"').replace("\\\\", "\\")


def run_program(code, initial_state, inputs, max_steps):
    """Run `code` on `inputs` for at most `max_steps`, from `initial_state`, a `Result` after 0 steps.

    Return the status, the step count, the output, the register values and the written words by address.
    """
    registers = list(initial_state.registers.values())
    pending_inputs = list(reversed(inputs))
    written_words = {}
    output = []
    pc = steps = 0
    overflow_flag = False
    status = None
    while status is None:
        if not 0 <= pc < len(code):
            status = "fault"
            break
        mnemonic, a, b, c = (*code[pc], None, None, None)[:4]
        if steps == max_steps or (mnemonic == "sysin" and not pending_inputs):
            status = "limit" if steps == max_steps else "fault"
            break
        next_pc = pc + 1
        has_overflowed = False
        if mnemonic in REGISTER_MNEMONICS or mnemonic in IMMEDIATE_MNEMONICS:
            unwrapped = compute_unwrapped(
                mnemonic.removesuffix("i"),
                registers[a],
                registers[b] if mnemonic in REGISTER_MNEMONICS else c,
            )
            registers[c if mnemonic in REGISTER_MNEMONICS else b] = to_signed(unwrapped)
            has_overflowed = mnemonic[:3] in ("add", "sub") and unwrapped != to_signed(unwrapped)
        elif mnemonic == "ldd":
            address = to_signed(registers[a] + c)
            registers[b] = (
                written_words[address] if address in written_words else initial_state.memory[address]
            )
        elif mnemonic == "sto":
            written_words[to_signed(registers[a] + c)] = registers[b]
        elif mnemonic in ("beq", "bneq", "bgt"):
            next_pc = (
                c
                if {
                    "beq": registers[a] == registers[b],
                    "bneq": registers[a] != registers[b],
                    "bgt": registers[a] > registers[b],
                }[mnemonic]
                else next_pc
            )
        elif mnemonic in ("jmp", "bo"):
            next_pc = a if mnemonic == "jmp" or overflow_flag else next_pc
        elif mnemonic == "ldpc":
            registers[a] = pc
        elif mnemonic == "stpc":
            next_pc = registers[a]
        elif mnemonic == "sysin":
            registers[a] = to_signed(pending_inputs.pop())
        elif mnemonic == "sysout":
            text = unescape_string(a) if isinstance(a, str) else registers[a]
            output.append(f"{text}\n")
        else:
            status = "halted"
        registers[0] = 0
        overflow_flag = has_overflowed
        pc = next_pc
        steps += 1
    return status, steps, "".join(output), registers, written_words
