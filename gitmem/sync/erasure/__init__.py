"""Taking pages and text out of all of history, on every machine. `docs/erasing.md` has the design.

The record of an erasure names neither what went nor any old commit. A machine that has the old
history finds out by comparing: each old commit has a *twin* in the new one, with the same dates and
place, that differs only by marks and missing files.
"""
