"""The resource limits that a user can reach. `docs/limits.md` explains them."""

MIB = 2**20

MAX_FILE_BYTES = 20 * MIB
MAX_INSTRUCTIONS = 500_000
# Labels, macro calls and arguments count too, so that macros with no instructions also have a bounded cost.
MAX_EXPANDED_ITEMS = 4 * MAX_INSTRUCTIONS
# The tokens that macros, `.eqv` names and repeated includes generate on a machine with byte addresses.
MAX_EXPANDED_TOKENS = 2_000_000
# The bytes that data directives store, and those that they only reserve.
MAX_INITIALIZED_BYTES = 32 * MIB
MAX_RESERVED_BYTES = 256 * MIB
MAX_MACRO_DEPTH = 100
# The source files of one program, including the main file.
MAX_PROGRAM_FILES = 100
MAX_DIAGNOSTICS = 1_000
MAX_NUMBER_CHARACTERS = 200
MAX_INTEGER_BITS = 2**24
# The total size of the powers and products that the constant expressions of one source compute.
MAX_COMPUTED_BITS = 4 * MAX_INTEGER_BITS
# The product of two bit lengths, which estimates the time to reduce a fraction or to take a root.
MAX_FRACTION_WORK = 2**40
MAX_INTEGER_CHARACTERS = MAX_INTEGER_BITS // 3
MAX_REGISTERS = 30_000
MAX_EXPRESSION_DEPTH = 100
MAX_CALL_DEPTH = 2_000_000
MAX_CHANNELS = 500
MAX_FILE_DESCRIPTORS = 32
MAX_WRITTEN_FILE_BYTES = 1024 * MIB
MAX_INPUT_LINE_BYTES = 8 * MIB
MAX_RANDOM_STREAMS = 100_000
MAX_STACK_VALUES = 2**24
# Return addresses, and the locals that calls have saved.
MAX_FRAME_VALUES = 2**26
# The nodes and edges of a rendered graph. Graph layout takes superlinear time.
MAX_GRAPH_ELEMENTS = 3_000
# The width and the height of a bitmap display.
MAX_BITMAP_PIXELS = 4_096
# The length of an expression in the debugger.
MAX_EXPRESSION_CHARACTERS = 2_000
# The debugger's snapshots for reverse execution. With fewer snapshots, that is only slower.
MAX_HISTORY_BYTES = 128 * MIB
# The files in a served directory, all of which the workbench loads.
MAX_SERVED_FILES = 2_000

# The geometry of the cache and predictor models.
MAX_CACHE_BYTES = 64 * MIB
MAX_CACHE_LINES = 2**17
MAX_MISS_PENALTY = 1_000_000
MAX_PREDICTOR_ENTRIES = 2**20
MAX_PREDICTOR_HISTORY = 30
# The steps in one stage diagram of the pipeline.
MAX_DIAGRAM_STEPS = 200
MAX_SWEEP_RUNS = 100
# The bitmaps of the blocks that the caches have seen. One element has 32 blocks.
MAX_BLOCK_SET_ELEMENTS = 2**24

# The memory limit of a run, unless the user sets one.
DEFAULT_MEMORY_BYTES = 512 * MIB
# Guest memory shares a 32-bit WebAssembly address space with its page table.
MAX_MEMORY_BYTES = 3 * 1024 * MIB
# The memory limit in the browser. Shadows and snapshots take several times this, which must fit on a phone.
BROWSER_MEMORY_BYTES = 64 * MIB
# The same limit for byte-addressed memory with shadows, which takes four bytes for each of the program's.
BROWSER_SHADOWED_MEMORY_BYTES = BROWSER_MEMORY_BYTES // 4
# A directory or a zip file that the workbench opens.
MAX_PROJECT_FILES = 500
MAX_PROJECT_BYTES = 32 * MIB
# The output that the library collects in a result.
MAX_CAPTURED_CHARACTERS = 64 * MIB

# The limits of a grading spec, and of the submissions of a class of students.
MAX_CASES = 10_000
MAX_SPEC_NUMBERS = 1_000_000
MAX_SUBMISSION_BYTES = MIB
MAX_CLASS_FILES = 100_000
MAX_STUDENT_FILES = 2_000
MAX_DIRECTORY_DEPTH = 30
