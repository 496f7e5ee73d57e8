"""A named tuple that is quick to define. Defining those of `typing` took a seventh of a warm check."""

from typing import TYPE_CHECKING

__all__ = ["LightTuple"]

if TYPE_CHECKING:
    from typing import NamedTuple as LightTuple
else:
    from collections import _tuplegetter

    class LightTuple(tuple):
        """Stands in for `NamedTuple`, which compiles a constructor for each class.

        All of these share one, which is slower to call. So they suit what a check makes a few times at most.
        """

        def __init_subclass__(cls):
            cls._fields = cls.__match_args__ = tuple(cls.__annotations__)
            cls._field_defaults = {name: vars(cls)[name] for name in cls._fields if name in vars(cls)}
            for index, name in enumerate(cls._fields):
                setattr(cls, name, _tuplegetter(index, None))

        def __new__(cls, *values, **named):
            try:
                values += tuple(
                    [
                        named.pop(name) if name in named else cls._field_defaults[name]
                        for name in cls._fields[len(values) :]
                    ]
                )
            except KeyError as missing:
                raise TypeError(f"{cls.__name__} needs {missing}") from None
            if named or len(values) > len(cls._fields):
                raise TypeError(f"{cls.__name__} takes only {', '.join(cls._fields)}, each once")
            return tuple.__new__(cls, values)

        _make = classmethod(lambda cls, values: cls(*values))

        def _replace(self, **changes):
            values = [*map(changes.pop, self._fields, self)]
            return type(self)(*values, **changes) if changes else tuple.__new__(type(self), values)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __reduce__(self):
            return tuple.__new__, (type(self), tuple(self))

        def __repr__(self):
            return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"
