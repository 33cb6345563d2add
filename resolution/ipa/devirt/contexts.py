"""What is known of the object behind a pointer: GCC's `ipa_polymorphic_call_context`.

Where two facts contradict each other, GCC concludes that the call cannot happen. We only forget one of them.
"""

from typing import Final, final

from mypy_extensions import i64

from resolution.ipa.devirt.classes import ClassType


@final
class Enclosing:
    """The pointer is `offset` bits into an object of this type."""

    def __init__(self, class_type: ClassType, offset: i64, maybe_derived: bool) -> None:
        self.type: Final = class_type
        self.offset: Final[i64] = offset
        self.maybe_derived: Final = maybe_derived

    def moved(self, offset: i64) -> "Enclosing":
        return Enclosing(self.type, self.offset + offset, self.maybe_derived)

    def narrowed(self, wanted: ClassType) -> "Enclosing | None":
        """To the smallest complete object that holds the `wanted` which the pointer points at."""
        outer, offset = self.type.locate(self.offset, wanted)
        return None if outer is None else Enclosing(outer, offset, self.maybe_derived and outer is self.type)

    def contains(self, other: "Enclosing") -> bool:
        return self.type.contains(self.offset - other.offset, other.type)

    def has_member(self, other: "Enclosing") -> bool:
        return self.type.has_member(self.offset - other.offset, other.type)


@final
class Context:
    """Never changed once made. Where nothing is known there is None in its place."""

    def __init__(self, known: Enclosing | None, guess: Enclosing | None, constructing: bool, dynamic: bool) -> None:
        self.known: Final = known
        self.guess: Final = guess  # good enough for a speculative call
        self.constructing: Final = constructing or known is None  # it may still have the vtable of one of its bases
        self.dynamic: Final = dynamic or known is None  # another object may be built in its place

    def moved(self, offset: i64) -> "Context":
        if offset == 0:
            return self
        known, guess = self.known, self.guess
        return Context(
            None if known is None else known.moved(offset),
            None if guess is None else guess.moved(offset),
            self.constructing,
            self.dynamic,
        )

    def after_stores(self, in_constructor: bool) -> "Context":
        """Once code has run that may have changed the vtable pointer."""
        if self.dynamic:
            return self if self.known is None else Context(None, _better_guess(self.guess, self.known), True, True)
        return Context(self.known, self.guess, True, False) if in_constructor and not self.constructing else self


def _better_guess(old: Enclosing | None, new: Enclosing | None) -> Enclosing | None:
    if old is None or new is None:
        return old or new
    if old.maybe_derived and not new.maybe_derived:
        return new
    if old.type is new.type:
        return old if old.offset == new.offset else None
    deeper = new.offset > old.offset or (new.offset == old.offset and new.contains(old))
    return new if old.maybe_derived and deeper else old


def _adds_to(guess: Enclosing, known: Enclosing | None) -> bool:
    if known is None:
        return guess.type.holds_vtable_pointer()
    if not known.maybe_derived:
        return False
    if guess.type is known.type:
        return not guess.maybe_derived
    return guess.contains(known) and not known.has_member(guess)


def for_call(context: Context | None, class_type: ClassType) -> Context:
    """As seen by a call of one of the class's virtual functions. Something is always known: the class itself."""
    known = None if context is None or context.known is None else context.known.narrowed(class_type)
    constructing = dynamic = True
    if known is None:
        known = Enclosing(class_type, 0, True)
    elif context is not None:
        constructing, dynamic = context.constructing, context.dynamic
    if known.maybe_derived and known.type.is_closed and not known.type.derived:
        known = Enclosing(known.type, known.offset, False)
    guess = None if context is None else context.guess
    guess = guess.narrowed(class_type) if guess is not None and _adds_to(guess, known) else None
    return Context(known, guess, constructing, dynamic)


def combined(one: Context | None, other: Context | None) -> Context | None:
    """Both hold for the same pointer at the same time."""
    if one is None or other is None:
        return one or other
    mine, theirs = one.known, other.known
    best = one
    if mine is None:
        best = other
    elif theirs is None:
        pass
    elif mine.type is theirs.type and mine.offset == theirs.offset:
        both = theirs if mine.maybe_derived else mine
        best = Context(both, None, one.constructing and other.constructing, one.dynamic and other.dynamic)
    elif mine.maybe_derived and theirs.contains(mine):
        best = other
    guess = _better_guess(one.guess, other.guess)
    if guess is not None and not _adds_to(guess, best.known):
        guess = None
    return best if guess is best.guess else Context(best.known, guess, best.constructing, best.dynamic)
