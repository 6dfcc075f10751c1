"""Attributes that let items fill parts of a cube along dimensions other than time.

They are instructions to the cube, which does not store them.
"""

LABELS = "firecube_labels"
"""Marks a coordinate of which each item may have only some labels. A scalar one becomes a dimension.

Its value is the order of the labels in the cube: UNORDERED, ASCENDING or DESCENDING.
"""

ROOM = "firecube_room"
"""On such a coordinate, lists numbers to make room for before their items arrive."""

SPARSE = "firecube_sparse"
"""Set to "true" on a data variable, says that a missing value never conflicts with another item's value."""

MOVES = "firecube_moves"
"""Set to "true" on an auxiliary coordinate, says that each item has its own, so that it is stored for each step."""

UNORDERED = "unordered"
"""New labels are added at the end."""

ASCENDING = "ascending"
"""The labels stay sorted, so one that belongs before stored ones is late."""

DESCENDING = "descending"
"""As ASCENDING, from the highest to the lowest."""
