"""Diagnosis and repair."""

from gitmem.kb.session import Part


class Doctoring(Part):
    pass
