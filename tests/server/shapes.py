from contextlib import contextmanager


@contextmanager
def with_original_shapes(kb):
    kb.config("server.original_shapes", True, local=True)
    try:
        yield
    finally:
        kb.config("server.original_shapes", local=True, unset=True)
