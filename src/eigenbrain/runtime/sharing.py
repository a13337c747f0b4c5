"""Large values that many tasks need, sent to a cluster once."""

from typing import Any

#: The arguments of one call.
Task = tuple[Any, ...]


def _itself(value: Any) -> Any:
    return value


class Shared:
    """A value that stands among the arguments of tasks. Their function gets the value itself."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self._future: Any = None

    def on(self, cluster: Any) -> Any:
        """The value as a Dask client's future, which each worker fetches once."""
        if self._future is None or self._future.client is not cluster:
            # Scattered data would die with its worker. The scheduler can give a task's result again.
            self._future = cluster.submit(_itself, self.value, pure=False)
        return self._future


def shared(value: Any) -> Shared:
    """Mark a large argument that several tasks have, so that it reaches each Dask worker only once."""
    return Shared(value)


def unwrapped(task: Task, cluster: Any = None) -> Task:
    """A task with its shared values in their places, or on a cluster with their futures."""
    arguments = []
    for argument in task:
        if not isinstance(argument, Shared):
            arguments.append(argument)
        elif cluster is None:
            arguments.append(argument.value)
        else:
            arguments.append(argument.on(cluster))
    return tuple(arguments)
