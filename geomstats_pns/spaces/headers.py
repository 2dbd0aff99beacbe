"""What the names of columns say about places and landmarks. They are believed or refused."""

from collections import Counter

from geomstats_pns.validation import abridged, words_of

# The words for a latitude, and for the longitude that goes with it.
_ANGLE_PAIRS = [
    ("lat lats latitude", "lon lons long lng longitude"),
    ("dec decl declination", "ra ascension"),
    ("inc incl inclination", "dec decl declination"),
    ("plunge", "trend"),
    ("el elev elevation alt altitude", "az azimuth"),
]
_PLACE_PAIRS = [*_ANGLE_PAIRS, ("north northing", "east easting"), ("y", "x")]
_PLANE_PAIR = ("dip", "strike dipdir dir direction")
_AXES = ("x", "y", "z")
_MOST_NAMED = 8


def _places_named(
    names: list[str], known: list[tuple[str, str]] = _PLACE_PAIRS
) -> list[tuple[int, int]]:
    """Return each pair of columns that is named as a latitude and its longitude."""
    words = [set(words_of(name)) for name in names]
    pairs = []
    for pair in known:
        latitudes, longitudes = (
            [column for column, each in enumerate(words) if each.intersection(side.split())]
            for side in pair
        )
        if latitudes and longitudes and not set(latitudes) & set(longitudes):
            pairs.append((latitudes[0], longitudes[0]))
    return pairs


def are_two_angles(names: list[str]) -> bool:
    """Tell whether two columns are named as angles, such as a trend and a plunge."""
    return len(names) == 2 and bool(_places_named(names, [*_ANGLE_PAIRS, _PLANE_PAIR]))


def latitude_column_if_named(names: list[str]) -> int | None:
    """Return which of two columns is the latitude, if their names leave no doubt."""
    pairs = set(_places_named(names))
    return pairs.pop()[0] if len(names) == 2 and len(pairs) == 1 else None


def latitude_column(names: list[str]) -> int:
    """Return which of two columns is the latitude, or refuse names that do not tell."""
    if (column := latitude_column_if_named(names)) is not None:
        return column
    if len(names) > 2 and (pairs := _places_named(names)):
        rest = [name for column, name in enumerate(names) if column not in pairs[0]]
        raise ValueError(
            f"A place has two columns, but X also has {_listed(rest)}. "
            f"Pass X[{[names[column] for column in sorted(pairs[0])]}]."
        )
    raise ValueError(
        f"The names {_listed(names)} do not tell a latitude from a longitude. Pass two columns, "
        'and set order="latlon" or order="lonlat".'
    )


def landmark_dim(names: list[str], ambient_dim: int | None) -> int | None:
    """Return the coordinates per landmark that names such as x1 or nose_y give, if they give any.

    The names must then be those of flat rows: ``x1, y1, x2, y2, ...``.
    """
    # In R's X1.y the last such word is the axis, and in y.X1 the first.
    readings = [[_split_axis(name, place) for name in names] for place in (-1, 0)]
    parts = max(readings, key=lambda reading: len({axis for axis, _ in reading}))
    axes = [axis for axis, _ in parts]
    if len(set(axes)) == 1:
        # Either no name has an axis, or all are like R's default X1, X2, ...
        _check_numbered(names)
        return ambient_dim
    count = len(set(axes) - {None})
    rest = [name for name, axis in zip(names, axes, strict=True) if axis is None]
    if count > 1 and len(names) - len(rest) == count:
        columns = [name for name in names if name not in rest]
        raise ValueError(
            f"X has a row per landmark{f', and the columns {_listed(rest)}' if rest else ''}. "
            "Sort it by specimen and landmark, and for specimens of k landmarks pass "
            f"np.reshape(np.asarray(X[{columns}]), (-1, k, {count}))."
        )
    if rest:
        raise ValueError(
            f"These columns of X name no axis (x, y or z): {_listed(rest)}. Drop them. If they are "
            "coordinates, pass np.asarray(X), which is read by position, and set ambient_dim."
        )
    _check_grouping(names, parts, count)
    if ambient_dim not in (None, count):
        raise ValueError(
            f"The columns of X name {count} coordinates a landmark, not {ambient_dim}."
        )
    return count


def _check_numbered(names: list[str]) -> None:
    """Refuse the odd columns among names that are mostly one word and a number, such as Coord7."""
    words = [words_of(name) or [""] for name in names]
    stems = Counter(tuple(each[:-1]) for each in words if each[-1].isdigit())
    stem, count = next(iter(stems.most_common()), ((), 0))
    # pandas numbers the blank cells of a header, and a name that repeats.
    rest = [
        name
        for name, each in zip(names, words, strict=True)
        if not each[-1].isdigit() and tuple(each) != stem
    ]
    if rest and count > len(names) / 2 and stem != ("unnamed",):
        raise ValueError(
            f"These columns of X are not numbered like the coordinates: {_listed(rest)}. Drop "
            "them. If they are coordinates, pass np.asarray(X), which is read by position."
        )


def _split_axis(name: str, place: int) -> tuple[str | None, list[str]]:
    """Return the axis that a name gives, if any, and its other words, which name the landmark."""
    words = words_of(name)
    marks = [index for index, word in enumerate(words) if word in _AXES]
    return words.pop(marks[place]) if marks else None, words


def _check_grouping(names: list[str], parts: list[tuple[str | None, list[str]]], dim: int) -> None:
    axes = [axis for axis, _ in parts[:dim]]
    for first in range(0, len(names), dim):
        landmark = parts[first][1]
        if len(set(axes)) < dim or parts[first : first + dim] != [(a, landmark) for a in axes]:
            raise ValueError(
                f"The columns of X are not grouped by landmark: {_listed(names[first:][:dim])} are "
                "not the coordinates of one, in order. Order them as x1, y1, x2, y2, ..."
            )


def _listed(names: list[str]) -> str:
    return abridged([repr(name) for name in names], _MOST_NAMED)
