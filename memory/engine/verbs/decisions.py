from .base import Verbs


class Decisions(Verbs):
    pass
