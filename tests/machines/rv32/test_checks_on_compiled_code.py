"""Neither the call checker nor the sanitizer reports anything in the output of GCC."""

import pytest
from support.rv32 import LIBRARY_OPTIONS, compile_source

import tickwork

SOURCE = r"""
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf escape;
static volatile int limit = 12;

__attribute__((noinline)) static int square(int x) { return x * x; }

// With -O2, the loop keeps its variables in temporaries that `square` does not use.
__attribute__((noinline)) static int add_squares(int count) {
    int total = 0;
    for (int i = 0; i < count; i++) total += square(i) ^ i;
    return total;
}

__attribute__((noinline)) static int descend(int depth) {
    switch (depth % 6) {
    case 1: add_squares(depth);
    case 2: limit++;
    case 3: return descend(depth - 1) + 1;
    case 4: return descend(depth - 1);
    case 5: return square(descend(depth - 1));
    default: if (depth == 0) longjmp(escape, 1);
    }
    return descend(depth - 1) - 1;
}

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

int main(void) {
    int *values = malloc(8 * sizeof *values);
    for (int i = 0; i < 8; i++) values[i] = add_squares(limit - i);
    qsort(values, 8, sizeof *values, compare);
    if (!setjmp(escape)) descend(limit);
    printf("%d %lld %.2f\n", values[0], 1000000000000LL / values[7], values[1] / 3.0);
    return 0;
}
"""


@pytest.mark.parametrize("options", ["-O0", "-O2", "-Os -msave-restore"])
def test_compiled_program_runs_as_without_checks(tmp_path, options):
    program = tickwork.load(compile_source(tmp_path / "main.c", SOURCE, *options.split(), *LIBRARY_OPTIONS))
    expected = program.run()
    result = program.run(check_calls=True, sanitize=True)
    assert (result.status, result.diagnostics) == ("halted", [])
    assert (result.output, result.steps) == (expected.output, expected.steps)


def test_temporary_that_a_callee_writes_is_still_reported(tmp_path):
    source = ".globl _start\n_start: li t0, 1\njal f\nbeqz t0, _start\nf: li t0, 2\nret\n"
    result = tickwork.load(compile_source(tmp_path / "main.s", source, "-nostdlib")).run(check_calls=True)
    assert "need not preserve t0" in result.reason
