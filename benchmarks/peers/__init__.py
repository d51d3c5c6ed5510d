"""The systems that Quoth is measured against, behind one interface.

with closing(Baseline()) as peer:
    peer.index([{"external_id": "1", "text": "I keep bees.", "speaker": "Ana"}])
    peer.search("Who keeps bees?", 10)  # ["1"]
"""

from .baseline import Baseline
from .mem0 import Mem0
from .peer import Peer

__all__ = ["Baseline", "Mem0", "Peer"]
