"""A page that the two sides moved to different places."""

from __future__ import annotations

import re

from gitmem.merge.both import saved_like
from gitmem.merge.files import merge_versions
from gitmem.model import frontmatter
from gitmem.model.paths import folder_of
from gitmem.model.text import decode

_RELATIVE_LINK = re.compile(r"(?:\]\(|\]: |(?:src|href)=[\"']?)(?![a-z]+:|[/#\"'])|\[\[\.")


def carry_to(path: str, other_path: str, base: bytes, own: bytes, foreign: bytes) -> bytes:
    """The version at `path`, with the changes that were made to the one at `other_path`.

    A relative link that was written for another folder would lead elsewhere from this one. If the
    changes hold one, only those to the frontmatter are taken.
    """
    old, new = (frontmatter.split(decode(data).content) for data in (base, foreign))
    added = set(new.body.split("\n")) - set(old.body.split("\n"))
    if folder_of(path) != folder_of(other_path) and any(map(_RELATIVE_LINK.search, added)):
        foreign = saved_like(foreign, new.opening + new.data + new.closing + old.body)
    return merge_versions(path, base, own, foreign).ours
