"""`mincut`: as many partitions as `balanced` makes, none larger than its largest, and far fewer edges between them."""

from typing import Final, final

from mypy_extensions import i64

from resolution.partition.custom import Cluster, ClusterGraph

_SEED: Final = 1
_REFINING_ROUNDS: Final = 4


def mincut(graph: ClusterGraph) -> dict[Cluster, int]:
    baseline = _Division(graph.clusters, list(graph.balanced().values()))
    count = len(set(baseline.parts))
    if count < 2:
        return baseline.assignment()

    # METIS cannot balance around a cluster that is more than a fair share, so each of those gets a partition.
    size_left = sum(baseline.sizes)
    giants: list[Cluster] = []
    for cluster in sorted(graph.clusters, key=_size, reverse=True)[: count - 1]:
        if cluster.size * (count - len(giants)) < size_left:
            break
        giants.append(cluster)
        size_left -= cluster.size
    shared = count - len(giants)
    share = max(1, -(-size_left // shared))
    limit = min(max(baseline.sizes), share * 9 // 8)  # `balanced` allows itself the same eighth

    parts = {giant: shared + number for number, giant in enumerate(giants)}
    rest = [cluster for cluster in graph.clusters if cluster not in parts]
    parts.update(zip(rest, _metis(rest, shared, limit * 1000 // share - 1000), strict=True))
    division = _Division(graph.clusters, [parts[cluster] for cluster in graph.clusters])
    division.refine(limit)
    if max(division.sizes) > max(baseline.sizes) or division.cut() > baseline.cut():
        # A graph of a few large pieces leaves METIS no room.
        division = baseline
        division.refine(max(baseline.sizes))
    return division.assignment()


def _size(cluster: Cluster) -> int:
    return cluster.size


def _metis(clusters: list[Cluster], count: int, excess_per_mille: int) -> list[int]:
    import pymetis

    numbers = {cluster: number for number, cluster in enumerate(clusters)}
    starts = [0]
    adjacent: list[int] = []
    weights: list[int] = []
    for cluster in clusters:
        for other, weight in cluster.neighbors.items():
            if other in numbers:
                adjacent.append(numbers[other])
                weights.append(weight)
        starts.append(len(adjacent))
    if not adjacent:
        return [number % count for number in range(len(clusters))]
    answer = pymetis.part_graph(
        count,
        pymetis.CSRAdjacency(starts, adjacent),
        vweights=[_size(cluster) for cluster in clusters],
        eweights=weights,
        recursive=False,
        options=pymetis.Options(seed=_SEED, ufactor=max(1, excess_per_mille)),
    )
    return list(answer.vertex_part)


@final
class _Division:
    def __init__(self, clusters: list[Cluster], parts: list[int]) -> None:
        self.clusters: Final = clusters
        self.parts: Final = parts  # by `Cluster.index`
        self.sizes: Final = [0] * (max(parts, default=0) + 1)
        for cluster in clusters:
            self.sizes[parts[cluster.index]] += cluster.size

    def assignment(self) -> dict[Cluster, int]:
        return dict(zip(self.clusters, self.parts, strict=True))

    def cut(self) -> i64:
        total: i64 = 0
        for cluster in self.clusters:
            for other, weight in cluster.uses.items():
                if self.parts[other.index] != self.parts[cluster.index]:
                    total += weight
        return total

    def refine(self, limit: int) -> None:
        """Moves single clusters to where more of their neighbours are, as far as there is room."""
        for _ in range(_REFINING_ROUNDS):
            if not sum([self._improve(cluster, limit) for cluster in self.clusters]):
                break

    def _improve(self, cluster: Cluster, limit: int) -> bool:
        home = self.parts[cluster.index]
        size: int = cluster.size
        ties: dict[int, int] = {}
        for other, weight in cluster.neighbors.items():
            part = self.parts[other.index]
            ties[part] = ties.get(part, 0) + weight
        best, strongest = home, ties.get(home, 0)
        if size and self.sizes[home] > limit:  # any place with room is better
            strongest = -1
            ties.setdefault(self.sizes.index(min(self.sizes)), 0)
        for part, weight in ties.items():
            if weight > strongest and part != home and (not size or self.sizes[part] + size <= limit):
                best, strongest = part, weight
        self.parts[cluster.index] = best
        self.sizes[home] -= size
        self.sizes[best] += size
        return best != home
