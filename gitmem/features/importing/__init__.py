"""`import`: bringing in pages, and what other tools have stored. `formats.py` lists those."""

from gitmem.features.importing.report import Imported as Imported
