"""`tickwork trace` prints a table of configurations."""

from support.project import EXAMPLES_DIRECTORY

MOVE_SOURCE = "L_{1}: R_1^- \\to L_2, L_{3}\nL_2: R_0^+ \\to L_1\nL_3: HALT\n"


def test_markdown_table_has_each_configuration_with_the_labels_of_the_source(run_cli, write_file):
    process = run_cli("trace", write_file(MOVE_SOURCE, "p.rm"), "--set", "r1=1")
    assert (process.returncode, process.stderr) == (0, "")
    assert process.stdout.splitlines() == [
        "| Step | Label | Instruction | r0 | r1 |",
        "| --: | :-- | :-- | --: | --: |",
        "| 0 | L1 | R1- -> L2, L3 | 0 | 1 |",
        "| 1 | L2 | R0+ -> L1 | 0 | 0 |",
        "| 2 | L1 | R1- -> L2, L3 | 1 | 0 |",
        "| 3 | L3 | HALT | 1 | 0 |",
    ]


def test_latex_table_ends_in_an_ellipsis_at_the_step_limit(run_cli, write_file):
    path = write_file(MOVE_SOURCE, "p.rm")
    process = run_cli("trace", path, "--set", "r1=10^20", "--max-steps", "1", "--format", "latex")
    assert process.stdout.splitlines() == [
        r"\begin{tabular}{rll|rr}",
        r"  Step & Label & Instruction & $R_{0}$ & $R_{1}$ \\",
        r"  \hline",
        rf"  0 & $L_{{1}}$ & \texttt{{R1- $\to$ L2, L3}} & 0 & {10**20} \\",
        rf"  1 & $L_{{2}}$ & \texttt{{R0+ $\to$ L1}} & 0 & {10**20 - 1} \\",
        r"  $\vdots$ & $\vdots$ & $\vdots$ & $\vdots$ & $\vdots$ \\",
        r"\end{tabular}",
    ]
    assert "limit of 1 step" in process.stderr


def test_names_and_strings_stay_text(run_cli, write_file):
    path = write_file('a_b+\nhalt "x|y% <b>&"\n', "p.rm")
    assert r'| 1 | L1 | halt "x\|y% \<b>\&" | 1 |' in run_cli("trace", path).stdout
    latex = run_cli("trace", path, "--format", "latex").stdout
    assert r"Instruction & a\_b \\" in latex
    assert r"x\textbar{}y\% \textless{}b\textgreater{}\&" in latex


def test_erroneous_halt_has_a_last_row_without_an_instruction(run_cli, write_file):
    process = run_cli("trace", write_file("L1: R0+ -> L9\n", "p.rm"))
    assert process.stdout.splitlines()[2:] == ["| 0 | L1 | R0+ -> L9 | 0 |", "| 1 |  |  | 1 |"]
    assert process.returncode == 1
    assert "erroneous halt" in process.stderr


def test_other_machines_are_refused(run_cli):
    process = run_cli("trace", str(EXAMPLES_DIRECTORY / "nip/sum.nip"))
    assert (process.returncode, process.stdout) == (2, "")
    assert "needs a register machine" in process.stderr
