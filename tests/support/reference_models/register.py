"""An independent interpreter for the programs of `support.generators.register`."""

from support.generators.register import REGISTER_COUNT


def run_program(code, initial_values, max_steps):
    """Run `code` for at most `max_steps` steps, with `initial_values` in the first registers.

    Return the status, the step count, the nonzero registers, and the next address if the status is "limit".
    """
    values = [0] * (1 + max(REGISTER_COUNT, *(instruction[0] for instruction in code if instruction)))
    values[: len(initial_values)] = initial_values
    address = steps = 0
    while address < len(code) and code[address] and steps < max_steps:
        match code[address]:
            case register, target:
                values[register] += 1
                address = target
            case register, target, _ if values[register]:
                values[register] -= 1
                address = target
            case _, _, zero_target:
                address = zero_target
        steps += 1
    nonzero_registers = {f"r{number}": value for number, value in enumerate(values) if value}
    if address >= len(code):
        return "fault", steps, nonzero_registers, None
    if code[address]:
        return "limit", steps, nonzero_registers, address
    return "halted", steps, nonzero_registers, None
