"""Keeps a pane's texture in step with its picture, edit and view."""

from __future__ import annotations

from concurrent.futures import Future, wait

from viewer.app.pane.scene import Scene
from viewer.base.errors import ViewerError, without_traceback
from viewer.base.geometry import Rect
from viewer.display.bridge import Bridge
from viewer.display.painter import Painter
from viewer.display.screen import Screen
from viewer.editing.view import Look, Placement
from viewer.engine.background import in_background
from viewer.picture.colour import SRGB
from viewer.pipeline.colour.present import Presentation
from viewer.preview.preview import Preview
from viewer.preview.pyramid import Pyramid
from viewer.preview.shots import Shot
from viewer.runtime.convert import convert
from viewer.runtime.device import Device, NotBuilt
from viewer.runtime.drivers.opencl import OutOfMemoryError, driver_errors
from viewer.runtime.priority import Busy
from viewer.runtime.stopwatch import Stopwatch

_SETTLE_AFTER_S = 0.06
# A quick filter is worth a short wait: the picture would flicker if the old result showed first.
_PATIENCE_S = 0.025
_RETRY_S = 0.01


class Renderer:
    def __init__(self, screen: Screen, bridge: Bridge, *, bare: bool) -> None:
        self.preview = Preview(bridge.device, screen.wake)
        self.scene: Scene | None = None
        """What `shots` were made for."""
        self.shots: tuple[Shot, ...] = ()
        """The result as it is wanted, then what it is compared with, if anything."""
        self.presented: Presentation | None = None
        """What the texture holds."""
        self.is_current = False
        """The texture shows the present edit and picture, though perhaps as a draft."""
        self.is_exact = False
        self.error: ViewerError | None = None
        """Why the display transform last failed."""
        self.watches = {"resample": Stopwatch(), "display": Stopwatch()}
        self._screen, self._device, self._bare = screen, bridge.device, bare
        self._painter = Painter(bridge)
        self._placement: Placement | None = None
        self._taken_for: object = None
        self._settle_at_s: float | None = None
        self._build: Future[None] | None = None
        self._has_failed = False

    @property
    def pyramid(self) -> Pyramid | None:
        """The filtered picture, with each filter's time."""
        return self.preview.pyramid(self.shots[0].chain) if self.shots else None

    @property
    def has_answered(self) -> bool:
        """A frame has shown the latest change, if only roughly; or no frame ever will."""
        return not self.shots or self._is_stuck or self._taken_for is not None

    @property
    def is_settled(self) -> bool:
        return not self.shots or self._is_stuck or self.is_exact

    @property
    def is_busy(self) -> bool:
        """The screen is behind the edit."""
        return bool(self.shots) and not self.is_current and not self._is_stuck

    def refresh(
        self, scene: Scene, look: Look, value_range: tuple[float, float] | None, now_s: float
    ) -> tuple[bool, float | None]:
        """Returns whether the texture changed, and the seconds within which to call again.

        Nothing is presented while `value_range` is None.
        """
        if scene != self.scene:
            try:
                self._request(scene, now_s)
            except ViewerError as error:
                self.scene, self._has_failed, self.error = scene, True, without_traceback(error)
        if self._settle_at_s is not None and now_s >= self._settle_at_s:
            self._settle_at_s = None
            self.preview.settle()
        changed, wait_s = False, None if self._settle_at_s is None else self._settle_at_s - now_s
        key = look, value_range, self.preview.version
        try:
            if (build := self._build) and build.done():
                self._build = None
                build.result()
            if value_range and key != self._taken_for and not (self._build or self._has_failed):
                self.is_exact = False  # A new look may have to wait for its kernel.
                with driver_errors(), self._device.priority.foreground():
                    changed, self.error = self._present(look, value_range, key), None
        except NotBuilt as missing:
            self._build = build_in_background(self._device, missing, self._screen)
        except Busy:
            wait_s = _RETRY_S
        except ViewerError as error:
            if isinstance(error, OutOfMemoryError) and self._device.economise():
                return False, _RETRY_S
            self._has_failed, self.error = True, without_traceback(error)
        return changed, wait_s

    def draw(self, viewport: Rect) -> Rect:
        """Copy the texture into `viewport`. Returns the part of the window that the picture covers."""
        if self.presented is None:
            return Rect(0, 0, 0, 0)
        visible = self.presented.placement.visible.moved(viewport.x, viewport.y)
        self._painter.draw(visible, self._screen.size)
        return visible

    def clear(self) -> None:
        self.shots, self.presented, self.scene, self._screen.needs_redraw = (), None, None, True
        self.preview.want(())

    def close(self) -> None:
        self.preview.close()
        wait([self._build] if self._build else [])
        self._painter.close()
        self.watches, self.shots, self.presented, self.scene, self._build = {}, (), None, None, None

    @property
    def _is_stuck(self) -> bool:
        return self._has_failed or (self._taken_for is not None and self.preview.error is not None)

    def _request(self, scene: Scene, now_s: float) -> None:
        """Tell the preview which shots are wanted."""
        placement, shots = scene.shots()
        is_new_picture = [shot.chain for shot in shots] != [shot.chain for shot in self.shots]
        self.scene, self._placement, self._taken_for, self._has_failed = scene, placement, None, False
        self.shots, self.is_current, self.is_exact = shots, False, False
        self._settle_at_s = now_s + _SETTLE_AFTER_S
        self.preview.want(shots)
        if not shots:
            self.presented, self._screen.needs_redraw = None, True
        elif is_new_picture and self.presented:
            self.preview.wait(_PATIENCE_S)

    def _present(self, look: Look, value_range: tuple[float, float], key: object) -> bool:
        device, resampling, displaying = self._device, Stopwatch(), Stopwatch()
        taken = [each for shot in self.shots if (each := self.preview.take(shot, resampling))]
        if not taken or len(taken) < len(self.shots):
            if self.preview.error:
                self._taken_for = key
            return False
        assert self._placement
        surface, *others = (each.surface for each in taken)
        reserve_pixels = self.shots[0].reserve_pixels
        other = convert(device, others[0], surface.format, reserve_pixels=reserve_pixels) if others else None
        colour_space, point_px = (
            self.shots[0].sampling.colour_space or SRGB,
            0 if self._bare else self._screen.scale,
        )
        assert self.scene
        no_data = self.scene.no_data and self.scene.no_data / self.scene.source.format.full_scale
        presentation = Presentation(
            surface, other, self._placement, look, colour_space, value_range, point_px, no_data
        )
        changed = presentation != self.presented
        if changed:
            with device.timing(displaying):
                self._painter.write(presentation)
            resampling = resampling if resampling.is_used else self.watches["resample"]
            self.watches = {"resample": resampling, "display": displaying}
        self.presented, self._taken_for, device.is_watched = presentation, key, True
        self.is_current = all(each.is_current for each in taken)
        self.is_exact = all(each.is_exact for each in taken)
        return changed


def build_in_background(device: Device, missing: NotBuilt, screen: Screen) -> Future[None]:
    """Compile the program that the window's thread found missing."""
    build = missing.build

    def run() -> None:
        with driver_errors(), device.priority.background():
            build()

    return in_background("compiler", run, screen.redraw)
