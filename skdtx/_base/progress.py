"""Report the tasks of a fit to scikit-learn's callbacks."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sklearn.callback import CallbackContext, ProgressBar

from skdtx._base.sklearn_private import callback_metadata

State = Callable[[], dict[str, Any] | None]


class Progress:
    """The tasks of one fit. ``stopped`` says that a callback has asked it to end."""

    def __init__(
        self, roots: list[CallbackContext], state: State, weight: Any, **arguments: Any
    ) -> None:
        self.stopped, self._weight = False, weight
        self._roots, self._state, self._arguments = roots, state, arguments
        self._running: list[CallbackContext] = []

    def tasks(self, name: str, n_tasks: int) -> Iterator[int]:
        """Count as ``range`` does, reporting each pass of the loop as a task."""
        return self._reported(name, n_tasks) if self._roots else iter(range(n_tasks))

    def _reported(self, name: str, n_tasks: int) -> Iterator[int]:
        for number in range(n_tasks):
            self._running = [root.subcontext(name) for root in self._roots]
            self._begin(self._running)
            yield number
            self.stopped = self._end(self._running)
            self._running = []
            if self.stopped:
                return

    def _begin(self, contexts: list[CallbackContext]) -> None:
        for context in contexts:
            metadata = callback_metadata(context, "on_fit_task_begin", self._weight)
            context.call_on_fit_task_begin(**self._arguments, metadata=metadata)

    def _end(self, contexts: list[CallbackContext]) -> bool:
        requests = [
            context.call_on_fit_task_end(
                **self._arguments,
                metadata=callback_metadata(context, "on_fit_task_end", self._weight),
                reconstruction_attributes=self._state,
            )
            for context in contexts
        ]
        return any(requests)


@contextmanager
def reporting(
    estimator: Any, n_tasks: int, X: Any, y: Any, sample_weight: Any, state: State
) -> Iterator[Progress]:
    """Report a fit. ``state`` gives the fitted attributes, were it to stop just now."""
    roots = [estimator._init_callback_context(max_subtasks=n_tasks)]
    callbacks = getattr(estimator, "_skl_callbacks", ())
    with ExitStack() as stack:
        if estimator.verbose and not any(isinstance(c, ProgressBar) for c in callbacks):
            # The bar goes on a blank twin: the estimator must not keep it, and inside a
            # Pipeline only the outermost estimator may set a bar up.
            bar, twin = ProgressBar(), object.__new__(type(estimator))
            twin.set_callbacks(bar)
            roots.append(twin._init_callback_context(max_subtasks=n_tasks))
            stack.callback(bar.teardown, twin, roots[-1])
        if not callbacks:
            del roots[0]  # to report to no one would be a tenth of a small round
        progress = Progress(roots, state, sample_weight, estimator=estimator, X=X, y=y)
        progress._begin(roots)
        yield progress
        progress._end(progress._running)  # the task that a loop broke out of
        progress._end(roots)
