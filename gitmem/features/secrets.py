"""`kb.secrets`: letting through text that only looks like a secret."""

from __future__ import annotations

from gitmem.checks.secrets import FINGERPRINT
from gitmem.config.core import SecretSettings
from gitmem.config.settings import Settings, parse_settings
from gitmem.core.session import Feature, Written
from gitmem.errors import Code, GitmemError
from gitmem.features.settings import shared_file
from gitmem.model import layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.text import decode
from gitmem.model.yaml_write import set_nested


class Secrets(Feature):
    def allow(self, fingerprint: str) -> Written:
        """Let one match through on every machine and at the hub, by noting it in `gitmem.yaml`."""
        self._session.require_operator("allow a secret")
        fingerprint = fingerprint.strip().lower()
        if not FINGERPRINT.fullmatch(fingerprint):
            # Not quoted: it may be the secret itself.
            message = "that is not a fingerprint, which is 16 hexadecimal digits"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "`gitmem check` prints it")

        def plan(tree: Tree) -> ChangeSet:
            data = shared_file(self._session, tree)
            allowed = Settings(parse_settings(data)).of(SecretSettings).allow
            if fingerprint not in allowed:
                text = decode(data or b"")
                longer = [*allowed, fingerprint]
                data = text.encode(set_nested(text.content, ("secrets", "allow"), longer))
            return ChangeSet("config", f"Allow the match {fingerprint}", {layout.CONFIG: data})

        return self._session.write(plan, path=layout.CONFIG)
