"""What a benchmark case is."""

from dataclasses import dataclass, field


@dataclass
class Case:
    workload: str
    goal: float
    """The fastest peer's time over firecube's."""
    peers: tuple[str, ...] = ("xarray", "tensorstore")
    """Peer scripts by name; "firecube:PRODUCT" is firecube with another product."""
    product: str = "netcdf"
    chunks: dict[str, int] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    last_file_only: bool = False
    job: str = ""
    """The module in jobs/ that has the options, the peers and the check."""
