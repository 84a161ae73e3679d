"""The repository: objects, refs, staging area and transports. The only importer of dulwich."""
