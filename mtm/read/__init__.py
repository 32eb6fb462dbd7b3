"""Files to posts, and dictionary files to word pairs.

A record goes one way. `detect` finds a file's layout from a sample, `rows` reads its records, `columns` picks each
post's fields from them, and `posts` checks and converts those. `splits` plans the tasks and joins these steps.
"""
