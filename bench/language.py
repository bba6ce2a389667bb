"""Measures the language server's latency after a keystroke, for every notation."""

import asyncio
import time
from statistics import median

from lsprotocol import types
from measurement import TICKWORK
from pygls.lsp.client import LanguageClient

MAX_LATENCY_MS = 50
MAX_GROWTH_PER_LINE = 1.5
SMALL_LINE_COUNT = 1_000
LARGE_LINE_COUNT = 10_000

# For each extension: a prologue, ten lines to repeat, and an epilogue with a gap in which a label is typed.
PROGRAM_TEMPLATES = {
    "ourMIPS": (
        "macro push value\nsto sp value 0\nsubi sp sp 1\nendmacro\nalias total = s0\naddi zero total 0\n",
        "part{0}: addi zero t0 {0}  # count\nadd total t0 total\npush total\nshli t0 t1 2\n"
        'beq t1 zero part{0}\nsysout "x"\nldd sp t2 1\nxor t2 t1 t3\nbgt t3 t0 part{0}\n\n',
        "jmp {}\nsysterm\n",
    ),
    "rm": (
        "init r1 5\n",
        "part{0}: r1- -> , back{0}  // take\nr2+\nr3+ -> part{0}\nback{0}: r3- -> , on{0}\nr1+ -> back{0}\n"
        "on{0}: copy(r2, x)\nx- -> +1, +2\nr0+\nzero(r2)\n\n",
        "r0+ -> {}\nhalt\n",
    ),
    "asm": (
        "push 1\n",
        "part{0}:\ndup ; keep\nstore 0\npush {0}\nlt\njz end{0}\nload 0\ncall part{0}\nend{0}:\nret\n",
        "jmp {}\n",
    ),
    "stack": (
        "[:push, 1,\n",
        ":label, :part{0},\n:dup, # keep\n:store, 0,\n:push, {0},\n:lt,\n:jz, :end{0},\n:load, 0,\n"
        ":call_to, :part{0},\n:label, :end{0},\n:return,\n",
        ":jmp, :{}\n]\n",
    ),
    "nip": (
        "include standard\n",
        "function part{0}\nslot total = 0, n\nagain:\ncle arg, done ; all\nadd total, arg, total\n"
        "apply print, n, n\ncnt again\ndone:\nret total\nend\n",
        "function main\ncnt {}\nend\n",
    ),
}
TYPED_LABEL = "part12"


async def measure_latency(client, diagnostic_queue, uri, extension, line_count, repeat_count):
    """Return the median milliseconds from a keystroke to its diagnostics, and to its completions."""
    start, block, end = PROGRAM_TEMPLATES[extension]
    before, after = (start + "".join(map(block.format, range(line_count // 10))) + end).split("{}")
    document = types.VersionedTextDocumentIdentifier(0, uri)
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "", 0, "")))
    await diagnostic_queue.get()

    def send_change(word):
        document.version += 1
        change = types.TextDocumentContentChangeWholeDocument(before + word + after)
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        return types.Position(before.count("\n"), len((before + word).rpartition("\n")[2]))

    diagnostic_samples = []
    completion_samples = []
    for word in [TYPED_LABEL[:size] for size in range(1, len(TYPED_LABEL) + 1)] * repeat_count:
        start_time = time.perf_counter()
        send_change(word)
        diagnostics = (await diagnostic_queue.get()).diagnostics
        diagnostic_samples.append(time.perf_counter() - start_time)
        assert len(diagnostics) == (not word[-1].isdigit()), diagnostics

        start_time = time.perf_counter()
        completions = await client.text_document_completion_async(
            types.CompletionParams(document, send_change(word))
        )
        completion_samples.append(time.perf_counter() - start_time)
        assert TYPED_LABEL in [item.label.lstrip(":") for item in completions.items]
        await diagnostic_queue.get()
    return median(diagnostic_samples) * 1000, median(completion_samples) * 1000


async def measure_all_notations(repeat_count, work_directory):
    client, diagnostic_queue = LanguageClient("bench", "1"), asyncio.Queue()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
        lambda parameters: diagnostic_queue.put_nowait(parameters)
    )
    await client.start_io(str(TICKWORK), "lsp")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    try:
        return {
            extension: [
                await measure_latency(
                    client,
                    diagnostic_queue,
                    (work_directory / f"{line_count}.{extension}").as_uri(),
                    extension,
                    line_count,
                    repeat_count,
                )
                for line_count in (SMALL_LINE_COUNT, LARGE_LINE_COUNT)
            ]
            for extension in PROGRAM_TEMPLATES
        }
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()


def run_suite(repeat_count, work_directory):
    targets = {}
    print(f"{'ms':<8} {'diagnostics':>12} {'completion':>12}   and again for {LARGE_LINE_COUNT:,} lines")
    for extension, (small, large) in asyncio.run(measure_all_notations(repeat_count, work_directory)).items():
        print(f"{extension:<8}", *(f"{ms:>12.1f}" for ms in (*small, *large)))
        # The sums are compared, because in a large file the garbage collector runs at every other keystroke.
        growth = sum(large) / sum(small) * SMALL_LINE_COUNT / LARGE_LINE_COUNT
        description = f"editing .{extension}: {max(small):.0f} ms for {SMALL_LINE_COUNT:,} lines"
        targets[f"{description}, at most {MAX_LATENCY_MS}"] = max(small) <= MAX_LATENCY_MS
        description = f"editing .{extension}: {growth:.2f} x the time per line at {LARGE_LINE_COUNT:,} lines"
        targets[f"{description}, at most {MAX_GROWTH_PER_LINE}"] = growth <= MAX_GROWTH_PER_LINE
    return targets
