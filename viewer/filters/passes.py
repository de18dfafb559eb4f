"""One launch of a filter: a kernel, what its arguments are given, and its work-items."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from viewer.filters.inference.indexing import Indexing
from viewer.filters.inference.launch_shape import Launch, infer_launch
from viewer.filters.inference.roles import Binding, Role, Shape
from viewer.filters.inference.usage import Usage
from viewer.filters.settings import PassSetting


@dataclass(frozen=True)
class Pass:
    setting: PassSetting
    """With the filter's `@launch` and `@group`, where the pass has none of its own."""
    shape: Shape
    bindings: tuple[Binding, ...]
    usage: Usage

    @property
    def kernel(self) -> str:
        return self.setting.kernel

    @functools.cached_property
    def launch(self) -> Launch:
        return infer_launch(self.shape, self.bindings, self.usage, len(self.setting.launch))

    def only_reads(self, index: int) -> bool:
        """Whether the kernel cannot write to its argument `index`, or plainly does not."""
        argument = self.bindings[index].argument
        if not argument.is_writable or argument.is_image:
            return not argument.is_writable
        return argument.name in self._only_read

    @functools.cached_property
    def _only_read(self) -> set[str]:
        names = [binding.name for binding in self.bindings]
        twice = (b.argument.name for b in self.bindings if b.argument.is_buffer and names.count(b.name) > 1)
        return {name for name in twice if Indexing(self.usage.code).is_only_read(name)}

    def binding(self, role: Role) -> Binding | None:
        return next((binding for binding in self.bindings if binding.role == role), None)
