"""The adventure game in examples/nip."""

from support.nip import GAME_PATH, build_image


def test_game_is_saved_from_source_then_restored_and_won_from_an_image(run_cli, write_file, engine):
    write_file(build_image(GAME_PATH), "game.nipx")
    options = "--allow-dir", ".", "--engine", engine
    moves = "restore\r\nsearch nets\r\nTake  coin\r\ne\r\nbuy oil\r\nsave\r\nquit\r\n"
    first = run_cli("run", GAME_PATH, *options, stdin=moves)
    assert all(
        text in first.stdout for text in ("no saved game", "one øre", "Café Søndergaard", "Saved.", "Farvel.")
    )
    moves = "restore;i;take matches;w;go north;u;unlock door;s;w;take key;e;n;unlock door;up;"
    moves += "light lamp;fill lamp;light lamp"
    second = run_cli("run", "game.nipx", *options, stdin=moves.replace(";", "\n"), LC_ALL="C")
    assert all(text in second.stdout for text in ("You carry: oil", "is locked", "need a key", "wick is dry"))
    assert second.stdout.endswith("★ You have won. ★\n")
    assert (first.returncode, first.stderr, second.returncode, second.stderr) == (0, "", 0, "")
    assert (
        "cannot save: the game has no access to files"
        in run_cli("run", GAME_PATH, stdin="save\n\nxyzzy\ngo\ntake\n").stdout
    )
