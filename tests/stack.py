"""Room for deep calls.

CPython keeps frames in blocks of 16 kB, and maps and unmaps one each time that a call crosses a block's end. Under pytest
and Django that happens some thousand times a second. A frame too large for a block gets one of the next power of two, and
the calls below it use the rest.
"""

WORDS = 2**16 + 1


def make_room_below(function):
    function.__code__ = function.__code__.replace(co_stacksize=WORDS)
    return function
