"""Generates random OurMIPS programs.

A program is a list of (mnemonic, *operands). A register operand is its number, and a label is an address.
"""

from support.reference_models.ourmips import IMMEDIATE_MNEMONICS, REGISTER_MNEMONICS, to_signed

REGISTERS = [0, 8, 9, 10, 11, 12, 29, 31]
EDGE_VALUES = [0, 1, -1, 2, 31, 32, 255, 256, 32767, -32768]
STRING_LITERALS = ["", "hi", "100%d %s", '{a} \\\\ \\"', "Größe\\n𝄞"]


def generate_program(rng):
    """Return an unstructured program that uses every instruction."""
    size = rng.choice([3, 6, 12, 25, 60])
    code = []

    def choose_register():
        return rng.choice(REGISTERS)

    def choose_immediate():
        return rng.choice([rng.choice(EDGE_VALUES), rng.randint(-4, 4), rng.randint(-32768, 32767)])

    def choose_label():
        nearby_address = len(code) + rng.randint(-6, 6)
        return rng.choice([rng.randrange(size), min(max(nearby_address, 0), size)])

    def generate_counted_loop():
        pointer, value = rng.sample(REGISTERS[1:6], 2)
        initializer = ("addi", 0, pointer, rng.choice([0, -300, 250, 1000]))
        preheader = [initializer] if rng.randint(0, 1) else []
        header = len(code) + len(preheader)
        body = [
            (rng.choice(["ldd", "sto"]), pointer, value, choose_immediate()),
            ("subi", pointer, pointer, rng.randint(1, 90)),
        ]
        return [*preheader, *body, ("bgt", pointer, 0, header)]

    def generate_diamond():
        condition = (rng.choice(["beq", "bneq", "bgt"]), choose_register(), choose_register(), len(code) + 3)
        arms = [
            (rng.choice(REGISTER_MNEMONICS), choose_register(), choose_register(), choose_register())
            for _ in range(2)
        ]
        return [condition, arms[0], ("jmp", len(code) + 4), arms[1]]

    generator_weights = {
        lambda: [
            (rng.choice(REGISTER_MNEMONICS), choose_register(), choose_register(), choose_register())
        ]: 12,
        lambda: [
            (rng.choice(IMMEDIATE_MNEMONICS), choose_register(), choose_register(), choose_immediate())
        ]: 12,
        lambda: [(rng.choice(["ldd", "sto"]), choose_register(), choose_register(), choose_immediate())]: 7,
        lambda: [
            (rng.choice(["beq", "bneq", "bgt"]), choose_register(), choose_register(), choose_label())
        ]: 10,
        lambda: [
            (rng.choice(["add", "sub"]), choose_register(), choose_register(), choose_register()),
            ("bo", choose_label()),
        ]: 2,
        lambda: [(rng.choice(["jmp", "bo"]), choose_label())]: 2,
        lambda: [("ldpc", 31), ("addi", 31, 31, 3), ("jmp", choose_label())]: 3,
        lambda: [("stpc", 31)]: 2,
        # An indirect jump to one of eight data-dependent targets.
        lambda: [("shri", choose_register(), 12, 29), ("addi", 12, 12, choose_label()), ("stpc", 12)]: 2,
        lambda: [
            rng.choice(
                [
                    ("sysout", choose_register()),
                    ("sysout", rng.choice(STRING_LITERALS)),
                    ("sysin", choose_register()),
                ]
            )
        ]: 3,
        generate_counted_loop: 2,
        generate_diamond: 2,
    }
    code += [("addi", 0, 31, rng.randrange(size))]
    while len(code) < size:
        code += rng.choices(list(generator_weights), list(generator_weights.values()))[0]()
    return code + rng.choice(
        [[("jmp", choose_label())]] * 6 + [[("systerm",)], [("bneq", 8, 9, choose_label())]]
    )


def generate_nested_loops(rng):
    """Return nested loops of additions that wrap and overflow, with exits that test for both."""
    code = []
    overflow_branch_addresses = []

    def choose_register():
        return rng.choice(REGISTERS[1:6])

    def choose_operand():
        return rng.choice(REGISTERS[:6])

    def emit_loop(depth):
        counter, stride, limit = rng.sample(REGISTERS[1:6], 3)
        initializer = rng.choice([("addi", 0, counter, rng.randint(3, 12)), ("add", 0, limit, counter)])
        if depth < 2:
            code.append(initializer)
        header = len(code)
        for _ in range(rng.choice([0, 1, 1, 2, 3])):
            accumulator = choose_register()
            selector = rng.random()
            if depth and selector < 0.4:
                emit_loop(depth - 1)
            elif selector < 0.7:
                code.append(
                    (
                        rng.choice(["add", "sub"]),
                        rng.choice([accumulator, accumulator, choose_operand()]),
                        choose_operand(),
                        accumulator,
                    )
                )
            elif selector < 0.8:
                code.append(
                    (
                        rng.choice(["addi", "shli", "shri"]),
                        choose_operand(),
                        accumulator,
                        rng.choice([1, 3, 32767]),
                    )
                )
            elif selector < 0.85:
                code.append(("and", choose_operand(), choose_operand(), accumulator))
            else:
                code.append((rng.choice(["bgt", "beq"]), choose_operand(), choose_operand(), len(code) + 2))
                code.append(("addi", accumulator, accumulator, 1))
            if rng.random() < 0.15:
                overflow_branch_addresses.append(len(code))
                code.append(("bo", None))
        code.append(
            rng.choice(
                [("subi", counter, counter, rng.choice([1, 1, 3, -1])), ("sub", counter, stride, counter)]
            )
        )
        conditions = [("bgt", counter, 0), ("bgt", counter, 0), ("bneq", counter, 0), ("bgt", limit, counter)]
        code.extend(
            rng.choice(
                [[(*condition, header)] for condition in conditions]
                + [[("bo", len(code) + 2), ("jmp", header)]]
            )
        )

    emit_loop(2)
    for address in overflow_branch_addresses:
        code[address] = "bo", rng.choice([len(code), address + 2, rng.randrange(len(code))])
    return [*code, ("sysout", 8), ("systerm",)]


def generate_memory_loops(rng):
    """Return loops over adjacent words in low memory and on the stack, with short data-dependent branches."""
    value_registers = [8, 9, 10]
    pointers = [11, 12, 29]
    one = 22
    counter = 23
    code = [("addi", 0, one, 1), ("addi", 0, 11, rng.choice([0, 3, 900, 7000])), ("sysin", 8)]
    code += [rng.choice([("addi", 0, 12, 500), ("subi", 29, 12, 600), ("subi", 29, 12, 5)])]
    code += [("subi", 29, 29, rng.choice([0, 4, 1400]))]

    def choose_value_register():
        return rng.choice(value_registers)

    def generate_access():
        offset = rng.choice([0, 0, 1, 1, 2, 3, -1, -2, 255, 511, 512, 513, -511, -512, -513])
        return [(rng.choice(["ldd", "sto"]), rng.choice(pointers), choose_value_register(), offset)]

    def generate_pointer_update():
        pointer = rng.choice(pointers)
        source = rng.choice([pointer] * 9 + pointers)
        return [(rng.choice(["addi", "subi"]), source, pointer, rng.choice([1, 1, 2, 40, 300]))]

    def generate_mask():
        bit = choose_value_register()
        extract_bit = rng.choice(
            [
                ("and", choose_value_register(), one, bit),
                ("and", one, choose_value_register(), bit),
                ("shri", choose_value_register(), bit, 31),
            ]
        )
        statement = generate_statement()
        intervening = statement if rng.random() < 0.3 else []
        return [
            extract_bit,
            *intervening,
            ("sub", 0, bit, bit),
            ("and", bit, choose_value_register(), choose_value_register()),
        ]

    def generate_statement():
        arithmetic = [
            (
                rng.choice(REGISTER_MNEMONICS),
                choose_value_register(),
                rng.choice([*value_registers, one]),
                choose_value_register(),
            )
        ]
        return rng.choice(
            [arithmetic, arithmetic, generate_access(), generate_access(), generate_pointer_update()]
        )

    def emit_conditional(depth):
        branch_address = len(code)
        code.append(None)
        emit_statements(rng.randint(1, 3), depth - 1)
        if rng.random() < 0.5:
            jump_address = len(code)
            code.append(None)
            emit_statements(rng.randint(1, 2), depth - 1)
            code[jump_address], target = ("jmp", len(code)), jump_address + 1
        else:
            target = len(code)
        code[branch_address] = (
            rng.choice(["bgt", "bgt", "bneq"]),
            choose_value_register(),
            rng.choice([0, *value_registers]),
            target,
        )

    def emit_statements(count, depth):
        for _ in range(count):
            if depth and rng.random() < 0.3:
                emit_conditional(depth)
            else:
                code.extend(generate_mask() if rng.random() < 0.1 else generate_statement())

    outer_header = len(code)
    for _ in range(rng.randint(1, 2)):
        code.append(("addi", 0, counter, rng.choice([3, 20, 150])))
        header = len(code)
        emit_statements(rng.randint(1, 7), 2)
        code.extend([("subi", counter, counter, 1), ("bgt", counter, 0, header)])
    if rng.random() < 0.2:
        # This invalidates a speculation that the register is constant.
        code.append(("addi", one, one, 2))
    return [*code, ("jmp", outer_header)]


def generate_array_traversals(rng):
    """Return counted loops over arrays in and outside the direct-mapped regions. Indices may wrap."""
    value_registers = [8, 9, 10]
    bases = [16, 17]
    counter = 11
    bound = 12
    pointer = 13
    inner_counter = 14
    code = [("sysin", 8)]

    def emit_constant(register, number):
        low = (number + 2**15) % 2**16 - 2**15
        high = to_signed(number - low) >> 16
        code.extend([("addi", 0, register, high), ("shli", register, register, 16)])
        code.append(("addi", register, register, low))

    def emit_access(base):
        unscaled = rng.choice(
            [[("add", base, counter, pointer)]] * 3 + [[("sub", base, counter, pointer)], []]
        )
        scaled = [("shli", counter, pointer, rng.choice([1, 4, 9])), ("add", pointer, base, pointer)]
        code.extend(scaled if rng.random() < 0.25 else unscaled)
        code.append(
            (rng.choice(["ldd", "sto"]), pointer, rng.choice(value_registers), rng.choice([0, 0, 1, -1, 300]))
        )

    def emit_cold_inner_loop():
        branch_address = len(code) + 2
        code.extend(
            [
                ("shli", counter, inner_counter, rng.choice([27, 28])),
                ("addi", inner_counter, inner_counter, 0),
                None,
            ]
        )
        code.extend(
            [
                ("addi", 0, inner_counter, 3),
                ("xor", 8, inner_counter, 9),
                ("subi", inner_counter, inner_counter, 1),
            ]
        )
        code.append(("bgt", inner_counter, 0, len(code) - 2))
        if rng.random() < 0.3:
            code.append(("addi", counter, counter, 1))
        code[branch_address] = "bneq", inner_counter, 0, len(code)

    def emit_loop():
        stride = rng.choice([1, 1, -1, -1, 3, -7])
        trip_count = rng.choice([5, 70, 200, 600])
        initial_value = rng.choice([0, 0, -stride * trip_count, 2**31 - 90, 90 - 2**31])
        emit_constant(counter, initial_value)
        emit_constant(bound, initial_value + stride * trip_count + rng.choice([0, 0, 0, 1]))
        header = len(code)
        for _ in range(rng.randint(1, 3)):
            rng.choice([lambda: emit_access(rng.choice(bases))] * 4 + [emit_cold_inner_loop])()
        code.append(("addi", counter, counter, stride))
        bound_update = ("addi", bound, bound, rng.choice([-1, 1]))
        if rng.random() < 0.2:
            code.append(bound_update)
        upper, lower = (bound, counter) if (stride > 0) == (rng.random() < 0.9) else (counter, bound)
        exit_address = len(code) + 2
        continue_tests = [("bgt", upper, lower, header)], [("bneq", upper, lower, header)]
        exit_tests = (
            [("bgt", lower, upper, exit_address), ("jmp", header)],
            [("beq", upper, lower, exit_address), ("jmp", header)],
        )
        code.extend(rng.choice([*continue_tests, *exit_tests]))

    for base in bases:
        emit_constant(base, rng.choice([0, 700, 2**28, 2**28 + 100, 2**28, -5000, 2**31 - 2000, 2**22 - 100]))
    code.append(("add", 0, bases[0], pointer))
    outer_header = len(code)
    for _ in range(rng.randint(1, 2)):
        emit_loop()
    return [*code, ("jmp", outer_header)]


def generate_calls(rng):
    """Return many call sites of a few subroutines, some of which loop, print or call later subroutines."""
    subroutine_count = rng.choice([2, 6, 20])
    code = [("sysin", 8), ("addi", 0, 9, 7)]
    call_sites = []
    entry_addresses = []

    def emit_call(min_callee):
        call_sites.append((len(code) + 2, rng.randrange(min_callee, subroutine_count)))
        code.extend([("ldpc", 31), ("addi", 31, 31, 3), None])

    for _ in range(rng.choice([3, 20, 70])):
        emit_call(0)
    code.append(("jmp", 2))
    for number in range(subroutine_count):
        entry_addresses.append(len(code))
        code.extend(
            [(rng.choice(REGISTER_MNEMONICS), 8, 9, 9), ("roli", 8, 8, 5), ("bgt", 8, 9, len(code) + 4)]
        )
        code.append(rng.choice([("stpc", 31), ("add", 8, 9, 8), ("sysout", 9)]))
        if rng.random() < 0.3:
            code.extend([("addi", 0, 10, 3), ("subi", 10, 10, 1), ("bgt", 10, 0, len(code) + 1)])
        if number + 1 < subroutine_count and rng.random() < 0.3:
            code.extend([("subi", 29, 29, 1), ("sto", 29, 31, 0)])
            emit_call(number + 1)
            code.extend([("ldd", 29, 31, 0), ("addi", 29, 29, 1)])
        code.append(("stpc", 31))
    for address, number in call_sites:
        code[address] = "jmp", entry_addresses[number]
    return code


def format_source(code):
    """Return the source text of `code`, with a label `L<address>` on every line."""

    def format_operand(mnemonic, value, is_last):
        if isinstance(value, str):
            return f'"{value}"'
        if is_last and mnemonic in ("jmp", "bo", "beq", "bneq", "bgt"):
            return f"L{value}"
        return str(value) if is_last and mnemonic in (*IMMEDIATE_MNEMONICS, "ldd", "sto") else f"r{value}"

    lines = [
        f"L{address}: {mnemonic} "
        + " ".join(
            format_operand(mnemonic, value, position == len(operands))
            for position, value in enumerate(operands, 1)
        )
        for address, (mnemonic, *operands) in enumerate(code)
    ]
    return "\n".join([*lines, f"L{len(code)}:"])
