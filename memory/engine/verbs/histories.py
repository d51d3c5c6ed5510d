from .base import Verbs


class Histories(Verbs):
    pass
