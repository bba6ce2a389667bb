"""Generates OurMIPS source with procedures that call and return in every way, also against convention."""

from support.reference_models.ourmips import REGISTER_MNEMONICS

_DATA_REGISTERS = [*(f"t{number}" for number in range(10)), *(f"s{number}" for number in range(4))]
_CALL_MACROS = """
macro call target
    ldpc ra
    addi ra ra 3
    jmp target
endmacro
macro call_register target
    ldpc ra
    addi ra ra 3
    stpc target
endmacro
"""


class ProcedureGenerator:
    """Builds one endless program with `rng`.

    `s7` is the remaining call depth, and `s6` counts the iterations of the main loop. `s5` and `s4` hold the
    address and the stack pointer for a jump out of all calls. Word `n` holds the address of procedure `n`.
    """

    def __init__(self, rng):
        self._rng = rng
        self._procedure_count = rng.choice([2, 4, 8])
        self._label_count = 0
        self._lines = []

    def generate_source(self):
        """Return the source text of the program."""
        rng = self._rng
        self._emit_lines(*(f"addi zero {name} {rng.randrange(99)}" for name in _DATA_REGISTERS))
        self._emit_lines("addi zero s6 0", "add zero sp s4")
        for number in range(self._procedure_count):
            self._emit_lines(
                "ldpc at", "addi at at 4", f"sto zero at {number}", f"beq zero zero after{number}"
            )
            self._emit_lines(f"procedure{number}:")
            rng.choice([self._emit_leaf, self._emit_caller, self._emit_caller])(number)
            self._emit_lines(f"after{number}:")
        self._emit_lines("ldpc s5", f"addi zero s7 {rng.choice([2, 5, 40])}", "add zero s4 sp")
        self._emit_lines("again: addi s6 s6 1")
        for _ in range(rng.choice([2, 6, 25])):
            self._emit_call(rng.randrange(self._procedure_count))
        self._emit_lines("sysout t0", "beq zero zero again")
        return _CALL_MACROS + "\n".join(self._lines)

    def _emit_lines(self, *lines):
        self._lines += lines

    def _create_label(self):
        self._label_count += 1
        return f"label{self._label_count}"

    def _emit_arithmetic(self, max_count):
        rng = self._rng
        for _ in range(rng.randint(1, max_count)):
            self._emit_lines(
                f"{rng.choice(REGISTER_MNEMONICS)} {' '.join(rng.choices(_DATA_REGISTERS, k=3))}"
            )

    def _emit_sometimes(self, *lines):
        """Emit `lines`, which run in a few iterations of the main loop, and not in the first ones."""
        label = self._create_label()
        self._emit_lines("addi zero at 7", "and at s6 at", f"subi at at {self._rng.randrange(3, 8)}")
        self._emit_lines(f"bneq at zero {label}", *lines, f"{label}:")

    def _emit_statement(self):
        rng = self._rng
        label = self._create_label()
        match rng.choice(["arithmetic", "arithmetic", "branch", "loop", "memory", "switch", "rare"]):
            case "arithmetic":
                self._emit_arithmetic(3)
            case "branch":
                self._emit_lines(f"bgt {' '.join(rng.sample(_DATA_REGISTERS, 2))} {label}")
                self._emit_arithmetic(2)
                self._emit_lines(f"{label}:")
            case "loop":
                self._emit_lines(f"addi zero v0 {rng.randint(1, 5)}", f"{label}:")
                self._emit_arithmetic(12)
                self._emit_lines("subi v0 v0 1", f"bgt v0 zero {label}")
            case "memory":
                self._emit_lines(f"shli s6 at {rng.choice([0, 12, 26])}", "sto at t1 20", "ldd at t2 20")
            case "switch":
                self._emit_lines(
                    "addi zero v1 3", "and v1 s6 v1", "ldpc at", "add at v1 at", "addi at at 4", "stpc at"
                )
                self._emit_lines("addi t3 t3 1", "roli t3 t3 3", "xor t3 t4 t4", "addi t4 t4 5")
            case "rare":
                self._emit_sometimes("addi t5 t5 9", "xor t5 t6 t6")

    def _emit_call(self, number):
        """Emit a call of the procedure `number`, or of one that varies. The callee may skip the last line."""
        match self._rng.choice(["direct", "direct", "direct", "pointer", "varying pointer"]):
            case "direct":
                self._emit_lines(f"call procedure{number}")
            case "pointer":
                self._emit_lines(f"ldd zero v1 {number}", "call_register v1")
            case "varying pointer":
                self._emit_lines(
                    "shri s6 v1 2", "addi zero at 1", "and v1 at v1", "ldd v1 v1 0", "call_register v1"
                )
        self._emit_lines("addi t7 t7 1")

    def _emit_return(self, number):
        rng = self._rng
        match rng.choice(["plain", "plain", "plain", "skip", "long jump", "tail call"]):
            case "skip":
                self._emit_sometimes("addi ra at 1", "stpc at")
            case "long jump":
                self._emit_sometimes("stpc s5")
            case "tail call" if number + 1 < self._procedure_count:
                self._emit_lines(f"bgt t8 t9 procedure{rng.randrange(number + 1, self._procedure_count)}")
        self._emit_lines("stpc ra")

    def _emit_leaf(self, number):
        for _ in range(self._rng.randint(1, 2)):
            self._emit_statement()
        self._emit_return(number)

    def _emit_caller(self, number):
        rng = self._rng
        label = self._create_label()
        self._emit_lines(
            f"bgt s7 zero {label}", "stpc ra", f"{label}: subi s7 s7 1", "subi sp sp 1", "sto sp ra 1"
        )
        for _ in range(rng.choice([1, 1, 2])):
            self._emit_statement()
            self._emit_call(rng.choice([number, *range(self._procedure_count)]))
        self._emit_lines("ldd sp ra 1", "addi sp sp 1", "addi s7 s7 1")
        self._emit_return(number)
