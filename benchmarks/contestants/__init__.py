"""Every way of replicating `orders` from PostgreSQL to PostgreSQL that is measured."""

from benchmarks.contestants.base import Contestant, Kind
from benchmarks.contestants.bucardo import Bucardo
from benchmarks.contestants.londiste import Londiste, LondisteBulk
from benchmarks.contestants.native import Native
from benchmarks.contestants.product import Product
from benchmarks.contestants.references import BareTrigger, PlainCopy, RowByRow, Staged
from benchmarks.contestants.slony import Slony

__all__ = ["CONTESTANTS", "PEERS", "BareTrigger", "Contestant", "Kind", "Product"]

CONTESTANTS: dict[str, type[Contestant]] = {
    contestant.name: contestant
    for contestant in (
        Product,
        Native,
        Slony,
        Londiste,
        LondisteBulk,
        Bucardo,
        PlainCopy,
        Staged,
        RowByRow,
        BareTrigger,
    )
}
PEERS = [name for name, each in CONTESTANTS.items() if each.kind in (Kind.NATIVE, Kind.TRIGGER)]
