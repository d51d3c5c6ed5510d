from .base import Verbs


class Sources(Verbs):
    pass
