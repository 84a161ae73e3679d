from gitmem.kb.session import Part


class Syncing(Part):
    pass
