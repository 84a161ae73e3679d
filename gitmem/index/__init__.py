"""The search index, a disposable cache of one commit. The only importer of Whoosh."""

import warnings

# Compiling Whoosh's old source draws warnings that no user can act on.
for _category in (SyntaxWarning, DeprecationWarning):
    warnings.filterwarnings("ignore", category=_category, module=r".*\bwhoosh\b")
