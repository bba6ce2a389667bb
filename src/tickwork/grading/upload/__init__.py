"""Returns scores and feedback to a learning platform.

| Module | Responsibility |
|---|---|
| `outputs` | Writes each file for a report |
| `students` | A student's score, and the comparison of names |
| `csv_files` | Reads a table as it was saved, and writes it back in the same form |
| `roster` | Compares the enrolled students with the submissions |
| `gradebook` | Fills in a downloaded table, whose layout `moodle` or `canvas` recognizes |
| `feedback_archive` | The zip file of feedback for Moodle and Canvas |
| `gradescope` | Gradescope's results, and its autograder archive |
"""
