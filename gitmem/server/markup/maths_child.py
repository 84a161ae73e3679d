"""A program that reads `[LaTeX, is a block]` pairs as JSON, and prints each one's MathML or null.

It is run by its path, and imports nothing of gitmem, so that it starts quickly.
"""

import json
import re
import sys

from math_core import LatexError, LatexToMathML

_STYLE = re.compile(r"(<m[a-z]+\b[^<>]*? )style=")


def main() -> None:
    # A macro that a page defines could double its text at each expansion, so none is expanded.
    converter = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False, max_expansions=0)
    for latex, is_block in json.load(sys.stdin):
        try:
            mathml = converter.convert_with_global_state(latex, displaystyle=is_block)
        except LatexError:
            print("null", flush=True)
        else:
            # The content security policy allows no `style` attribute, so a script applies these.
            print(json.dumps(_STYLE.sub(r"\1data-style=", mathml)), flush=True)


if __name__ == "__main__":
    main()
