"""One reader for each platform's download. Start at `registry`.

A reader takes one directory, removes the children that have its platform's layout, and returns their owners.
`plain` assigns whatever remains.
"""
