"""The symbols that Ripes defines for its devices. Here they name plain memory after the text display."""

_LED_MATRIX_BASE = 0xFFFF1000
_LED_MATRIX_WIDTH = 35
_LED_MATRIX_HEIGHT = 25
_SWITCHES_BASE = 0xFFFF0100
_SWITCH_BANK_COUNT = 2
_SWITCHES_PER_BANK = 8
_D_PAD_BASE = 0xFFFF0200
_D_PAD_BUTTONS = "UP", "DOWN", "LEFT", "RIGHT"
_WORD_BYTES = 4


def create_device_symbols() -> dict[str, int]:
    """Return the value of each symbol, by name."""
    symbols = {
        "LED_MATRIX_0_BASE": _LED_MATRIX_BASE,
        "LED_MATRIX_0_WIDTH": _LED_MATRIX_WIDTH,
        "LED_MATRIX_0_HEIGHT": _LED_MATRIX_HEIGHT,
        "LED_MATRIX_0_SIZE": _WORD_BYTES * _LED_MATRIX_WIDTH * _LED_MATRIX_HEIGHT,
        "D_PAD_0_BASE": _D_PAD_BASE,
        "D_PAD_0_SIZE": _WORD_BYTES * len(_D_PAD_BUTTONS),
    }
    for index, button in enumerate(_D_PAD_BUTTONS):
        symbols[f"D_PAD_0_{button}"] = _D_PAD_BASE + _WORD_BYTES * index
        symbols[f"D_PAD_0_{button}_OFFSET"] = _WORD_BYTES * index
    for index in range(_SWITCH_BANK_COUNT):
        symbols[f"SWITCHES_{index}_BASE"] = _SWITCHES_BASE + _WORD_BYTES * index
        symbols[f"SWITCHES_{index}_SIZE"] = _WORD_BYTES
        symbols[f"SWITCHES_{index}_N"] = _SWITCHES_PER_BANK
    return symbols
