"""The sizes past which gitmem refuses."""

KIB = 1024
MIB = 1024 * KIB

PAGE_BYTES = 10 * MIB
ATTACHMENT_BYTES = 50 * MIB
FRONTMATTER_BYTES = 256 * KIB
FRONTMATTER_DEPTH = 32
REQUEST_BYTES = 16 * MIB
QUERY_BYTES = 64 * KIB
MESSAGE_BYTES = 64 * KIB
NAME_BYTES = 255
PATH_BYTES = 1024


def human_size(size: int) -> str:
    """A size as people write it: `10 MiB`."""
    for unit, name in ((MIB, "MiB"), (KIB, "KiB")):
        if size >= unit:
            return f"{size / unit:.1f}".removesuffix(".0") + f" {name}"
    return f"{size} bytes"
