"""Refit the ranker's weights to a project's own cases and votes."""

import logging
import threading
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Unpack

from quoth.types import keywords
from quoth.types.common.paging import Paging
from quoth.types.errors import Busy, QuothError, StorageError
from quoth.types.tuning import NewTuning, Tuning, TuningPage

from ..audit import store as audit
from ..evaluations.methods import EvaluationMethods
from . import store as tunings
from .store import Unfinished
from .trial import Result, Trial

logger = logging.getLogger("quoth.jobs")


@dataclass(slots=True)
class Bench:
    """The trial that this process has under way. One that is lost with it begins again."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    trials: dict[Unfinished, Generator[float, None, Result]] = field(default_factory=dict)


class TuningMethods(EvaluationMethods):
    _bench: Bench

    def start_tuning(self, /, **options: Unpack[keywords.NewTuning]) -> Tuning:
        """Fit a new version, and compare it with the weights in use. It changes no recall until
        it is applied. With a worker, it returns before the work is done."""
        with self._changing() as db:
            version = tunings.start(db, self.actor.name, NewTuning.parse(options))
        while not self._has_worker and self.advance_tuning():
            pass
        return self.tuning(version)

    def tuning(self, version: int | str) -> Tuning:
        with self._reading() as db:
            return tunings.get(db, version)

    def tunings(self, /, **options: Unpack[keywords.Paging]) -> TuningPage:
        with self._reading() as db:
            return tunings.page(db, Paging.parse(options))

    def apply_tuning(self, version: int | str) -> Tuning:
        """Every process goes by its weights from its next recall."""
        with self._changing() as db:
            tunings.apply(db, found := tunings.get(db, version))
            audit.log(
                db, self.actor, "tuning.applied", version=found.version, baseline=found.baseline
            )
            return tunings.get(db, version)

    def undo_tuning(self, version: int | str) -> Tuning:
        """Go back to the weights that were in use before it."""
        with self._changing() as db:
            tunings.undo(db, found := tunings.get(db, version))
            audit.log(
                db, self.actor, "tuning.undone", version=found.version, baseline=found.baseline
            )
            return tunings.get(db, version)

    def advance_tuning(self) -> bool | None:
        """Take a step of the unfinished tuning, and say whether that was done.

        None means that there is none, and False that it waits for embeddings.
        """
        with self._bench.lock:
            with self._reading() as db:
                going = tunings.unfinished(db)
                steps = self._bench.trials.pop(going, None) if going else None
                self._bench.trials.clear()
                if going is None:
                    return None
                waits = self._has_worker and self._must_wait(db, going.started_at)
                if not (steps or waits):
                    baseline = tunings.folds_of(db, going.baseline)
                    steps = Trial(self._database, self._recaller, going.limit, baseline).steps()
            outcome = _next_of(steps) if steps else None
            with self._database.write(durable=False) as db:
                if not tunings.goes_on(db, going):
                    return True
                if isinstance(outcome, Result):
                    tunings.finish(db, going, outcome)
                elif isinstance(outcome, str):
                    tunings.fail(db, going, outcome)
                elif steps and outcome is not None:
                    tunings.note_progress(db, going, outcome)
                    self._bench.trials[going] = steps
            return steps is not None


def _next_of(steps: Generator[float, None, Result]) -> float | Result | str:
    """How far it has got, its result, or why it failed."""
    try:
        return next(steps)
    except StopIteration as end:
        result: Result = end.value
        return result
    except (Busy, StorageError):
        raise
    except QuothError as error:
        return str(error)
    except Exception:  # It would fail again, and hold up every later tuning.
        logger.exception("A tuning failed.")
        return "See the server's log."
