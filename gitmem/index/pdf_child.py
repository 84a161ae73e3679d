"""A program that reads a PDF on standard input, and prints the text of its pages as JSON.

It is a process of its own so that a hostile file can exhaust or crash nothing else.
"""

from __future__ import annotations

import contextlib
import json
import sys


def main(most_memory: int, most_text: int, seconds: int) -> dict[str, object]:
    # Windows has no such module, and macOS may refuse the limit. The time limit holds everywhere.
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # For when the parent, which keeps the time, is killed.
        resource.setrlimit(resource.RLIMIT_CPU, (2 * seconds, 2 * seconds))
        resource.setrlimit(resource.RLIMIT_AS, (most_memory, most_memory))

    import pypdfium2

    pages: list[str] = []
    size = 0
    try:
        for page in pypdfium2.PdfDocument(sys.stdin.buffer.read()):
            pages.append(page.get_textpage().get_text_range())
            page.close()
            size += len(pages[-1])
            if size > most_text:
                break
    except pypdfium2.PdfiumError as error:
        locks = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        return {"pages": [], "failure": "encrypted" if error.err_code in locks else "broken"}
    return {"pages": pages, "failure": ""}


if __name__ == "__main__":
    json.dump(main(*map(int, sys.argv[1:])), sys.stdout)
