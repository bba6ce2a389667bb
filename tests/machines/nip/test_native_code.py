"""Which NIP loops the JIT compiles."""

from support.nip import assemble_main


def test_integer_loop_is_compiled_and_string_loop_is_not():
    integer_loop = assemble_main(
        'store "text", b; store 1, a; l: mul a, 5, a; mod a, 1009, a; sub arg, 1, arg; cgt arg, l; ret b'
    )
    result = integer_loop.run(set={"arg": 5_000_000})
    assert (result.result, result.native_steps > 0.8 * result.steps) == ("text", True)
    string_loop = assemble_main('l: join "a", "b", a; sub arg, 1, arg; cgt arg, l')
    log = []
    assert string_loop.run(set={"arg": 500_000}, jit_log=log.append).status == "halted"
    assert not any("compiled module" in line for line in log)
