"""Turns directories and zip files into one submission for each student. Start at `discovery`.

`store` lists the files, the readers in `platforms` assign them to students, `inference` determines the
machine if the spec names none, and `selection` chooses the program of each student.

A platform is a learning management system, such as Moodle, and a download is the set of submissions that it
exports. An owner is a student or a team, with its files (`StudentFiles`). A candidate is one of an owner's
programs. Typed text is source that was entered in a platform's editor instead of being uploaded.
"""
