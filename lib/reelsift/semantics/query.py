"""The system query of TNO 2013, 2.5: an AND of groups, each an OR of concepts or its negation."""

from msgspec import Struct


class Group(Struct, frozen=True):
    """What one term of the kit expanded to."""

    term: str
    negated: bool
    concepts: dict[str, float]  # with each one's similarity to the term, from 0 to 1
    sense: str | None = None  # the WordNet synset that the term was taken to mean

    def __str__(self) -> str:
        choices = " OR ".join(
            concept if similarity == 1 else f"{concept} {similarity:.2f}"
            for concept, similarity in self.concepts.items()
        )
        return f"{'NOT ' * self.negated}({choices})"


class Query(Struct, frozen=True):
    groups: tuple[Group, ...]
    unmapped: tuple[Group, ...] = ()  # terms that led to no concept

    @property
    def concepts(self) -> list[str]:
        return sorted({concept for group in self.groups for concept in group.concepts})

    def __str__(self) -> str:
        lines = [
            f"{'AND' if number else '':>5} {group}{_origin(group)}"
            for number, group in enumerate(self.groups)
        ]
        if self.unmapped:
            terms = (f"{'NOT ' * group.negated}{_meaning(group)}" for group in self.unmapped)
            lines.append(f"  No concept for: {', '.join(terms)}")
        return "\n".join(lines)


def _origin(group: Group) -> str:
    return f"  <- {_meaning(group)}" if group.sense or [group.term] != [*group.concepts] else ""


def _meaning(group: Group) -> str:
    return f"{group.term} [{group.sense}]" if group.sense else group.term
