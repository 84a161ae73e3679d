"""The search index, a disposable cache of one commit. The only importer of Whoosh."""
