"""The copy of a file that raters get."""

from dataclasses import dataclass, field
from typing import Literal

Facts = dict[str, float]
"""Of an image: `width`, `height` and `bytes`. Of a clip: `seconds`, `sample_rate`, `channels`, `peak`,
`leading_silence` and `trailing_silence` in seconds, `bandwidth` in Hz, and `loudness` in LUFS."""


@dataclass(frozen=True)
class Copy:
    type: Literal["image", "audio"]
    data: bytes = field(repr=False)
    facts: Facts
